#include "passes/simplify.h"

#include "passes/remove_dead_operators.h"

namespace lateen {

Graph simplify(Graph graph, Optimisations optimisations) {
  if (optimisations.has(Optimisation::SimplifyGraph)) removeDeadOperators(graph);
  return graph;
}

}  // namespace lateen
