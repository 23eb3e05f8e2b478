#include "rewrite/snippet.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <iterator>
#include <stdexcept>

#include "device/job.h"
#include "device/launch_record.h"
#include "ptx/parse.h"
#include "rewrite/control_words.h"
#include "support/text.h"

namespace elastic::rewrite {
namespace {

struct Constant {
  std::string_view name;
  std::size_t value;
};

using record = device::LaunchRecord;
using job = device::Job;
using table = device::ShareTable;
using control = ControlWords;

// clang-format off
#define ELASTIC_FIELD(type, field) Constant{#type "." #field, offsetof(type, field)}
// clang-format on
constexpr std::array kConstants = {
    ELASTIC_FIELD(record, grid_x_reciprocal),
    ELASTIC_FIELD(record, grid_y_reciprocal),
    ELASTIC_FIELD(record, grid.x),
    ELASTIC_FIELD(record, grid.y),
    ELASTIC_FIELD(record, grid.z),
    ELASTIC_FIELD(record, first_column),
    ELASTIC_FIELD(record, first_row),
    ELASTIC_FIELD(record, count),
    ELASTIC_FIELD(record, job),
    ELASTIC_FIELD(record, shares),
    ELASTIC_FIELD(record, occupancy),
    ELASTIC_FIELD(record, units),
    ELASTIC_FIELD(record, seeded),
    ELASTIC_FIELD(record, max_ticket),
    ELASTIC_FIELD(record, ticket_cycles),
    ELASTIC_FIELD(record, tail_shift),
    ELASTIC_FIELD(record, control_offset),
    ELASTIC_FIELD(record, dynamic_shared_bytes),
    ELASTIC_FIELD(record, serial),
    ELASTIC_FIELD(record, helps),
    ELASTIC_FIELD(record, block_x_reciprocal),
    ELASTIC_FIELD(record, block_y_reciprocal),
    ELASTIC_FIELD(record, block_threads_reciprocal),
    ELASTIC_FIELD(record, block.x),
    ELASTIC_FIELD(record, block.y),
    ELASTIC_FIELD(record, block.z),
    ELASTIC_FIELD(record, block_threads),
    ELASTIC_FIELD(record, unit_blocks),
    ELASTIC_FIELD(job, claimed),
    ELASTIC_FIELD(job, retired),
    ELASTIC_FIELD(job, left),
    ELASTIC_FIELD(job, open),
    ELASTIC_FIELD(job, helpers),
    ELASTIC_FIELD(job, seated),
    ELASTIC_FIELD(table, share),
    ELASTIC_FIELD(table, fewest_workers),
    ELASTIC_FIELD(control, begin),
    ELASTIC_FIELD(control, end),
    ELASTIC_FIELD(control, y),
    ELASTIC_FIELD(control, z),
    ELASTIC_FIELD(control, next_unit),
    ELASTIC_FIELD(control, size),
    ELASTIC_FIELD(control, crowded),
    ELASTIC_FIELD(control, seat),
    Constant{"seated_bytes", sizeof(job::seated)},
    Constant{"sm_id_mask", device::kSmIds - 1},
    Constant{"share_bits", device::kShareBits},
};
#undef ELASTIC_FIELD
static_assert(std::has_single_bit(device::kSmIds));

std::string text_of(std::string_view name, std::initializer_list<Blank> blanks) {
  if (const auto* blank = std::ranges::find(blanks, name, &Blank::name); blank != blanks.end()) {
    return expand(blank->text);
  }
  const auto* constant = std::ranges::find(kConstants, name, &Constant::name);
  if (constant == kConstants.end()) throw std::logic_error(concat("nothing fills the blank ", name));
  return name.starts_with("record.") ? concat(kSymbolPrefix, "record+", constant->value) : concat(constant->value);
}

}  // namespace

std::string expand(std::string_view snippet, std::initializer_list<Blank> blanks) {
  std::string text;
  while (!snippet.empty()) {
    std::size_t taken = 2;
    if (snippet.starts_with("%_")) {
      text += kRegisterPrefix;
    } else if (snippet.starts_with("$_")) {
      text += kSymbolPrefix;
    } else if (const std::size_t close = snippet.starts_with("${") ? snippet.find('}') : snippet.npos;
               close != snippet.npos) {
      text += text_of(snippet.substr(2, close - 2), blanks);
      taken = close + 1;
    } else {
      text += snippet.front();
      taken = 1;
    }
    snippet.remove_prefix(taken);
  }
  return text;
}

std::vector<ptx::Statement> statements_of(std::string_view snippet) {
  auto statements = ptx::parse_statements(expand(snippet));
  if (!statements) throw std::logic_error(statements.error().message);
  return *std::move(statements);
}

ptx::Variable variable_of(std::string_view snippet) { return std::get<ptx::Variable>(statements_of(snippet).at(0)); }

void prepend(ptx::Function& function, std::string_view snippet) {
  auto added = statements_of(snippet);
  function.body.insert(function.body.begin(), std::move_iterator(added.begin()), std::move_iterator(added.end()));
}

void append(ptx::Function& function, std::string_view snippet) {
  std::ranges::move(statements_of(snippet), std::back_inserter(function.body));
}

}  // namespace elastic::rewrite
