#pragma once

#include <nlohmann/json.hpp>
#include <string>

#include "support/route.h"

namespace elastic::cli {

using Json = nlohmann::ordered_json;

/// Names and paths are any bytes, and JSON must be UTF-8.
inline std::string json_text(const Json& document) {
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

inline Json route_in_json(Route route) { return route == Route::none ? Json() : Json(name_of(route)); }

}  // namespace elastic::cli
