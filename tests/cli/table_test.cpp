// Tables, as spreadsheets and scripts save them.
#include "cli/files.hpp"

namespace spry::testing {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;

using Tables = Files;

TEST_F(Tables, TablesGiveTheCleanFilesResult) {
  const std::vector<std::string> tables{
      "1.5,-2\n3,4000.25\n",
      "\xEF\xBB\xBFx,y\r\n1.5,-2\r\n\r\n3,4000.25",
      "Results, 2nd run\n\n\"first; left\",second\n\"1.5\",\"-2\"\n\n3,\"4,000.25\"\n",
      "x;y\n1,5;-2\n3;4.000,25\n;\n",
      "sep=;\n1,5;\u22122;\n3;4\u00A0000,25;\n",
      "# saved by NumPy\n1.5e0  -2\n3 4.00025e+03\n",
      "name\tY\tX\nA\t-2\t1.5\nB\t4000.25\t3\n",
      ",0,1\n0,1.5,-2\n1,3,4000.25\n",
      ",0,1\nfirst,1.5,-2\nsecond,3,4000.25\n",
      "\"p\" \"q\"\n\"1\" 1.5 -2\n\"2\" 3 4000.25\n",
      "Y (m),X (m)\n-2,1.5\n4000.25,3\n",
      "Details,Values,\nname,p,q\n\"two\nlines\",1.5,-2\nSample 2,3,4000.25\n",
      "size,p,q\npipe 5\",1.5,-2\nn/a,3,4000.25\n",
      "#,x,y\n1,1.5,-2\n#comment\n2,3,4000.25\n",
      "1.5,\t-2\n3,\t4000.25\n\x1A",
      "Ma\xDF;H\xF6he\n1,5;-2\n3;4'000,25\n",
      "when,p,q\n2024-01-31 12:00:00,1.5,-2\n2024-02-01 12:00:00,3,4000.25\n",
      "31.01.2024;1,5;-2\n01.02.2024;3;4000,25\n",
      ",p,q\n0,1.5,-2\n1,3,4000.25\n",
      "\"y\" \"x\"\n\"first\" -2 1.5\n\"second\" 4000.25 3\n",
      "quarter,part,p,q\n2024Q1,SKU 12,1.5,-2\n2024-Q2,Group 1,3,4000.25\n",
      "\377\3761\0.\0005\0,\0-\0002\0,\0003\0,\0004\0000\0000\0000\0.\0002\0005\0"s,
  };
  for (const std::string& table : tables)
    EXPECT_EQ(read_as("vec2", "é t.CSV", table), "v = [[1.5, -2.0], [3.0, 4000.25]]\n") << table;
  EXPECT_EQ(read_as("float", "t.txt", "\"x\"\n\"1\" 1.5\n\"2\" 2.5\n"), "v = [1.5, 2.5]\n");
  EXPECT_EQ(read_as("float", "t.csv", "0\n0.5\n1\n"), "v = [0.0, 0.5, 1.0]\n");
  EXPECT_EQ(read_as("int", "t.csv", ",n\n0,0\n1,1\n2,2\n3,3\n"), "v = [0, 1, 2, 3]\n");
  EXPECT_EQ(read_as("int", "t.csv", "Sensor 1\n5\n6\n7\n"), "v = [5, 6, 7]\n");
  EXPECT_EQ(read_as("int", "t.csv", "A,1,2,3\nB,4,5,6\n"), "v = [1, 2, 3, 4, 5, 6]\n");
  EXPECT_EQ(read_as("float", "t.csv", "height\n1,5\n2,25\n"), "v = [1.5, 2.25]\n");
  EXPECT_EQ(read_as("float", "t.csv", "1\u00A0234,5\n2,25\n"), "v = [1234.5, 2.25]\n");
  EXPECT_EQ(read_as("float", "t.csv", "1,5\n2\n"), "v = [1.5, 2.0]\n");
  EXPECT_EQ(read_as("float", "t.csv", "u,v\n1,5\n2,25\n"), "v = [5.0, 25.0]\n");
  EXPECT_EQ(read_as("Pair", "t.csv", "high,low\n2,1\n"), "v = [{\"low\": 1.0, \"high\": 2.0}]\n");
}

TEST_F(Tables, OneComponentsColumnIsNotPairedUp) {
  EXPECT_EQ(read_as("vec2", "t.csv", "x\n1\n2\n"),
            "2 error: a.comp: t.csv has numbers under \"x\" alone, but v takes x, y\n");
  EXPECT_THAT(read_as("vec2", "t.csv", "x,y\n1,\n2,\n"), HasSubstr("t.csv:2: value 2 is empty"));
  EXPECT_EQ(read_as("vec2", "t.csv", "v\n1\n2\n"), "v = [[1.0, 2.0]]\n");
}

TEST_F(Tables, AGridSavedAsATableReadsBack) {
  ASSERT_EQ(with_array("float", "v=range:3x2 --save v=numbers.csv"), "");
  EXPECT_EQ(scratch.read("numbers.csv"), "0.0,1.0,2.0\n3.0,4.0,5.0\n");
  ASSERT_EQ(with_array("vec2", "v=range:2x2 --save v=pairs.csv"), "");
  EXPECT_EQ(with_array("vec2", "v=pairs.csv --print v"), "v = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0], [6.0, 7.0]]\n");
}

struct Doubt {
  std::string table;
  std::string message;  // After the file's name.
  std::string option;   // Which the message must name.
  std::string numbers;  // What the table then gives.
};

TEST_F(Tables, ADoubtIsRefusedWithItsLineAndAnOptionThatSettlesIt) {
  const std::vector<Doubt> doubts{
      {"country,2020,2021\nDE,1,2\nFR,3,4\n", "1: \"country,2020,2021\" may be headings", ",header=1",
       "1.0, 2.0, 3.0, 4.0"},
      {"2020,2021\n1.5,2\n", "1: \"2020,2021\" may be headings", ",header=none", "2020.0, 2021.0, 1.5, 2.0"},
      {"0,1,2\n1.5,2,3\n", "1: \"0,1,2\" may be headings", ",header=1", "1.5, 2.0, 3.0"},
      {"0\n1.5\n2.0\n", "1: \"0\" may be headings", ",header=1", "1.5, 2.0"},
      {"0,1,2\n5,6,7\n", "1: \"0,1,2\" may be headings", ",header=1", "5.0, 6.0, 7.0"},
      {",2020\n0,1.5\n1,2\n", "1: \",2020\" may be headings", ",header=1", "1.5, 2.0"},
      {"name,0\nA,5\nB,7\n", "1: \"name,0\" may be headings", ",header=1", "5.0, 7.0"},
      {"day,1,2\nA,10,20\n", "1: \"day,1,2\" may be headings", ",header=1", "10.0, 20.0"},
      {"at,2020,2021\nA,1900,2000\n", "1: \"at,2020,2021\" may be headings", ",header=1", "1900.0, 2000.0"},
      {",sold,sold\nat,2020,2021\nA,5,7\n", "2: \"at,2020,2021\" may be headings", ",header=2", "5.0, 7.0"},
      {"id,cost\n1,1,234\n2,2,345\n", "1: there are 2 headings", ",skip=1,columns=2-", "1.0, 234.0, 2.0, 345.0"},
      {"p q\n0 1.5 2\n1 3 4\n", "1: there are 2 headings", ",skip=1,columns=2-", "1.5, 2.0, 3.0, 4.0"},
      {"\"p\"\n\"3\" 1.5\n\"7\" 2\n", "1: column 1 has no heading", ",columns=2-", "1.5, 2.0"},
      {"cost,n\nCHF5,3\n", "2: \"CHF5\" is not a bare number", ",columns=2", "3.0"},
      {"size,n\nApprox 5,3\n", "2: \"Approx 5\" is not a bare number", ",columns=2", "3.0"},
      {"n,size\n3,maybe 5\n", "2: \"maybe 5\" is not a bare number", ",columns=1", "3.0"},
      {"name,n\nA,1\nSub-total,6\n", "3: \"Sub-total\" may sum up", ",skip=3", "1.0"},
      {"n\n4\n5\n2\n11\n", "5: this row is the sum", ",skip=5", "4.0, 5.0, 2.0"},
      {"A,1\nB,5\n,3\n", "3: this row is the mean", ",totals=keep", "1.0, 5.0, 3.0"},
      {"x\n1\n#n/a\n2\n", "3: \"#n/a\" is not a number", ",missing=skip", "1.0, 2.0"},
      {"at,2020.0,2021.0\nA,1.5,2.5\n", "1: \"at,2020.0,2021.0\" may be headings", ",header=1", "1.5, 2.5"},
      {"EUR5\n6\n", "1: \"EUR5\" is not a number", ",skip=1", "6.0"},
      {"2 million\n7\n", "1: \"2 million\" is not a bare number", ",separator=space", "2.0, 7.0"},
      {"n,lap\n1,1:23.5\n", "2: \"1:23.5\" is not a bare number", ",columns=1", "1.0"},
      {"day,1,2,3\nA,5,9,6\n", "1: \"day,1,2,3\" may be headings", ",header=1", "5.0, 9.0, 6.0"},
      {"dose,0.1,0.2\nA,5,6\n", "1: \"dose,0.1,0.2\" may be headings", ",header=1", "5.0, 6.0"},
      {"\"\"\n1.5\n", "1: the row is empty", ",missing=nan", "\"nan\", 1.5"},
      {"n,p\n3,np.float64(5.5)\n", "2: \"np.float64(5.5)\" is not a bare number", ",columns=1", "3.0"},
      {"400,450\n0.1,0.2\n", "1: \"400,450\" may be headings", ",header=1", "0.1, 0.2"},
      {",10,20\nA,1,2\n", "1: \",10,20\" may be headings", ",header=1", "1.0, 2.0"},
      {"Title\n\nid,2020\n7,1.5\n", "3: \"id\" is not a number", ",header=3", "7.0, 1.5"},
      {"conc\n<0.5\n1.2\n", "2: \"<0.5\" is not a number", ",skip=2", "1.2"},
      {"conc\nlow\n1.2\n", "2: \"low\" is not a number", ",skip=2", "1.2"},
      {"1.O\n2\n", "1: \"1.O\" is not a number", ",skip=1", "2.0"},
      {"about 5\n2\n3\n4\n", "1: \"about 5\" is not a number", ",header=1", "2.0, 3.0, 4.0"},
      {"a,b\nm,kg\n1,2\n", "2: \"m\" is not a number", ",skip=2", "1.0, 2.0"},
      {"DE,,\nFR,1,2\nIT,3,4\n", "1: \"DE,,\" is not a number", ",skip=1", "1.0, 2.0, 3.0, 4.0"},
      {"x\n1\n#DIV/0!\n2\n", "3: \"#DIV/0!\" is not a number", ",missing=nan", "1.0, \"nan\", 2.0"},
      {"1,2\n#3,4\n", "2: \"#3\" is not a number", ",skip=2", "1.0, 2.0"},
      {"1,,3\n", "1: value 2 is empty", ",missing=nan", "1.0, \"nan\", 3.0"},
      {"a,b\n1,NA\n2,NA\n", "2: \"NA\" is not a number", ",missing=nan", "1.0, \"nan\", 2.0, \"nan\""},
      {"x\n1\n\n2\n", "3: the row is empty", ",missing=skip", "1.0, 2.0"},
      {"x\n1\n\"\"\n", "3: the row is empty", ",missing=nan", "1.0, \"nan\""},
      {"a,b\n,\n3,4\n", "2: the row is empty", ",missing=nan", "\"nan\", \"nan\", 3.0, 4.0"},
      {"Menge;Preis\n3;€ 5,00\n4;€ 6,00\n", "2: \"€ 5,00\" is not a bare number", ",columns=1", "3.0, 4.0"},
      {"n,cost,m\n3,USD 5,1\n", "2: \"USD 5\" is not a bare number", ",columns=1+3", "3.0, 1.0"},
      {"n,share\n3,12%\n", "2: \"12%\" is not a bare number", ",columns=1", "3.0"},
      {"name,n\nA,1\nB,5\nTotal,6\n", "4: \"Total\" may sum up", ",skip=4", "1.0, 5.0"},
      {"name,v\nA,1\nmean,1\n", "3: \"mean\" may sum up", ",totals=keep", "1.0, 1.0"},
      {"A,1\nB,5\nC,2\nYhteensä,8\n", "4: this row is the sum", ",skip=4", "1.0, 5.0, 2.0"},
      {",p\n2020,1\n2021,2\n", "1: column 1 has no heading", ",columns=1-", "2020.0, 1.0, 2021.0, 2.0"},
      {"1,2,3\n4,5\n", "2: the count of values is 2 here, but 3 on line 1", ",skip=2", "1.0, 2.0, 3.0"},
      {"u,v\n1,2\n1,234,5\n", "3: the count of values is 3 here, but 2 on line 1", ",skip=3", "2.0"},
      {"a,b\n1,5,2,5\n", "1: there are 2 headings, but 4 values", ",skip=1", "1.0, 5.0, 2.0, 5.0"},
      {"A,1\n\"B,2\n\"C\",3\nD,5\n", "2: a quote is not closed", ",skip=2", "1.0, 3.0, 5.0"},
      {"1,5\n2,25\n", "1: \"1,5\" is ambiguous", ",decimal=comma", "1.5, 2.25"},
      {"1,5\n2,25\n", "1: \"1,5\" is ambiguous", ",separator=comma", "1.0, 5.0, 2.0, 25.0"},
      {"1 234\n2 345\n", "1: \"1 234\" is ambiguous", ",separator=none", "1234.0, 2345.0"},
      {"\"1,234\"\n7\n", "1: \"1,234\" is ambiguous", ",decimal=point", "1234.0, 7.0"},
      {"a;b\n1.234;7\n", "2: \"1.234\" is ambiguous", ",decimal=comma", "1234.0, 7.0"},
  };
  for (const auto& [table, message, option, numbers] : doubts) {
    const std::string refusal = read_as("float", "t.csv", table);
    EXPECT_THAT(refusal, ::testing::StartsWith("2 error: a.comp: t.csv:" + message));
    EXPECT_THAT(refusal, HasSubstr('"' + option + '"'));
    EXPECT_EQ(read_as("float", "t.csv", table, option), "v = [" + numbers + "]\n") << table;
  }
}

TEST_F(Tables, HeadingsAreNotContradicted) {
  EXPECT_THAT(read_as("Pair", "t.csv", "high,lo\n2,1\n"),
              HasSubstr(R"(t.csv:1: "high" heads column 1, but is number 2)"));
  EXPECT_EQ(read_as("Pair", "t.csv", "high,lo\n2,1\n", ",columns=lo+high"), "v = [{\"low\": 1.0, \"high\": 2.0}]\n");
  EXPECT_THAT(read_as("vec2", "t.csv", "x,y,z\n1,2,3\n"), HasSubstr(R"(no place for "z")"));
  EXPECT_THAT(read_as("float", "t.csv", "Date,p\n45322,2\n"), HasSubstr("t.csv:1: column 1 holds dates as numbers"));
  EXPECT_EQ(read_as("vec3", "t.csv", "a,b,c\n1,2,3\n"), "v = [[1.0, 2.0, 3.0]]\n");
}

TEST_F(Tables, MistakesAreNamed) {
  EXPECT_EQ(read_as("float", "t.csv", ""), "2 error: a.comp: t.csv holds no numbers\n");
  EXPECT_THAT(read_as("float", "t.csv", "cost\n$5\n$6\n"), HasSubstr(R"(t.csv holds no numbers: line 2 is "$5")"));
  EXPECT_THAT(read_as("float", "t.csv", "1.5;2\n2,5;3\n"),
              HasSubstr(R"(t.csv:2: "2,5" does not have the table's decimal)"));
  EXPECT_THAT(read_as("float", "t.csv", "1\n", ",columns=2"), HasSubstr("t.csv has no column 2"));
  EXPECT_THAT(read_as("float", "t.csv", "1\n", ",header=5"), HasSubstr("t.csv:5: there are no headings"));
  EXPECT_THAT(read_as("float", "t.csv", "1\n", ",skip=0"), HasSubstr(R"(cannot take the option "skip=0")"));
  EXPECT_THAT(read_as("float", "t.json", "[1]", ",skip=1"), HasSubstr("it is not a table"));
}

TEST_F(Tables, NumberedHeadingsAboveIntegersAreRefused) {
  for (const char* table :
       {"0,1,2\n1,2,3\n4,5,6\n", "2020,2021\n-3,4\n", "0,1,2\r\n5,6,7\r\n", "0;1;2\n5;6;7\n", "\uFEFF2020,2021\n5,6\n"})
    EXPECT_THAT(read_as("int", "t.csv", table), HasSubstr("may be headings or data")) << table;
  scratch.write("t.csv", "0,1\n5,6\n");
  EXPECT_EQ(with_array("int", "v=t.csv,header=none --print v 2>&1"), "v = [0, 1, 5, 6]\n");
}

TEST_F(Tables, SavedIntegersThatCountOnOrLookLikeThousandsOrSumsOpenWhole) {
  EXPECT_EQ(read_as("uint", "t.csv", "0,1,2\n3,4,5\n"), "v = [0, 1, 2, 3, 4, 5]\n");
  EXPECT_EQ(read_as("float", "t.csv", "0,1,2\n3,4,5\n"), "v = [0.0, 1.0, 2.0, 3.0, 4.0, 5.0]\n");
  EXPECT_EQ(read_as("uint", "t.csv", "1,234\n2,345\n"), "v = [1, 234, 2, 345]\n");
  EXPECT_EQ(read_as("uint", "t.csv", "0\n1\n2\n3\n6\n"), "v = [0, 1, 2, 3, 6]\n");
  EXPECT_EQ(read_as("float", "t.csv", "0.0,1.0\nnan,1e+20\n"), "v = [0.0, 1.0, \"nan\", 1e+20]\n");
}

}  // namespace
}  // namespace spry::testing
