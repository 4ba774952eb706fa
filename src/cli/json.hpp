#pragma once

#include <nlohmann/json.hpp>
#include <span>

#include "envpack/cluster.hpp"
#include "envpack/environment.hpp"
#include "envpack/finding.hpp"

// Reports for programs. docs/reports.md lists their fields.
namespace envpack::cli {

using Json = nlohmann::ordered_json;

/// Raised only when a field is removed or changes its meaning.
inline constexpr int kJsonVersion = 1;

/// JSON can hold only Unicode, so other bytes become \xNN.
Json json_text(std::string_view bytes);
Json json_texts(std::span<const std::string> texts);
Json json_of(std::span<const Finding> findings);
Json json_of(const Environment& environment);
Json json_of(const Requirements& requirements);
/// With "version" as its first field.
std::string render_json(const Json& fields);

}  // namespace envpack::cli
