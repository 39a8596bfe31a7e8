#include "compiler/lower/reducible.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

namespace spry::compiler {
namespace {

using Region = std::vector<std::size_t>;

/// The strongly connected components of more than one node, by Tarjan's method without recursion.
std::vector<Region> find_cycles(const Graph& graph, const Region& region) {
  struct Visit {
    std::size_t order = 0;  // From one; zero until it is visited.
    std::size_t lowest = 0;
    std::size_t next_edge = 0;
    bool is_finished = false;
  };
  std::unordered_map<std::size_t, Visit> visits;
  for (const std::size_t node : region) visits[node];
  std::vector<Region> cycles;
  Region path;
  Region open;
  std::size_t clock = 0;
  const auto enter = [&](std::size_t node) {
    visits[node].order = visits[node].lowest = ++clock;
    path.push_back(node);
    open.push_back(node);
  };
  for (const std::size_t root : region) {
    if (visits[root].order == 0) enter(root);
    while (!path.empty()) {
      const std::size_t node = path.back();
      Visit& visit = visits[node];
      if (visit.next_edge < graph[node].size()) {
        const auto target = visits.find(graph[node][visit.next_edge++]);
        if (target == visits.end() || target->second.is_finished) continue;
        if (target->second.order == 0) enter(target->first);
        visit.lowest = std::min(visit.lowest, target->second.order);
        continue;
      }
      path.pop_back();
      if (!path.empty()) visits[path.back()].lowest = std::min(visits[path.back()].lowest, visit.lowest);
      if (visit.lowest != visit.order) continue;
      const Region component(std::find(open.rbegin(), open.rend(), node).base() - 1, open.end());
      open.resize(open.size() - component.size());
      for (const std::size_t member : component) visits[member].is_finished = true;
      if (component.size() > 1) cycles.push_back(component);
    }
  }
  return cycles;
}

}  // namespace

void make_reducible(Graph& graph) {
  Graph predecessors(graph.size());
  for (std::size_t node = 0; node < graph.size(); ++node) {
    for (const std::size_t target : graph[node]) predecessors[target].push_back(node);
  }
  std::vector<Region> pending{Region(graph.size())};
  std::iota(pending[0].begin(), pending[0].end(), 0);
  while (!pending.empty()) {
    const Region region = std::move(pending.back());
    pending.pop_back();
    for (const Region& cycle : find_cycles(graph, region)) {
      const std::unordered_set<std::size_t> members(cycle.begin(), cycle.end());
      const auto is_member = [&](std::size_t node) { return members.contains(node); };
      Region entries;
      Region& inner = pending.emplace_back();
      for (const std::size_t node : cycle)
        (std::ranges::all_of(predecessors[node], is_member) ? inner : entries).push_back(node);
      if (entries.size() < 2) continue;
      for (const std::size_t entry : entries) {
        for (const std::size_t source : predecessors[entry]) std::ranges::replace(graph[source], entry, graph.size());
      }
      graph.push_back(entries);
    }
  }
}

}  // namespace spry::compiler
