#include "base/json.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "envpack/error.hpp"

namespace envpack {

simdjson::dom::object parse_json_object(std::string_view text, std::string_view file_name) {
  thread_local simdjson::dom::parser parser;
  text = without_bom(text);
  simdjson::dom::object object;
  if (const auto failure = parser.parse(text.data(), text.size()).get(object)) {
    throw Error(fmt::format("cannot read {}", file_name),
                fmt::format("it is not a JSON object: {}", simdjson::error_message(failure)),
                "reinstall the package, or delete the file if the package is gone");
  }
  return object;
}

}  // namespace envpack
