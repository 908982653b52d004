#include "cell.h"

namespace convnmt {

Cell::Cell(const Reader& read, const std::string& name, Index inputs)
    : is_lstm(read.count(name + ".is_lstm")), hidden(read.size(name + ".from_state.weight", 1)), zeros_(gates()) {
  from_input = read.matrix(name + ".from_input", read.size(name + ".from_input.weight", 0), inputs);
  from_state = read.matrix(name + ".from_state", read.size(name + ".from_state.weight", 0), hidden);
  require(from_input.outputs() >= gates() && from_state.outputs() >= gates(), name + " has the wrong shape");
}

std::vector<Cell> read_cells(const Reader& read, const std::string& name, Index inputs) {
  std::vector<Cell> cells;
  do {
    cells.emplace_back(read, name + "." + std::to_string(cells.size()), inputs);
    inputs = cells.back().hidden;
    require(inputs == cells[0].hidden, "the layers of " + name + " differ in shape");
  } while (read.has(name + "." + std::to_string(cells.size()) + ".is_lstm"));
  return cells;
}

}  // namespace convnmt
