const int units = 2;
