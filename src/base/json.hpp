#pragma once

#include <simdjson.h>
#include <string_view>

namespace envpack {

/// For installers' records, which run to many megabytes. The result lasts until this thread's next
/// call. Throws, naming the file, unless the text is a JSON object.
simdjson::dom::object parse_json_object(std::string_view text, std::string_view file_name);

}  // namespace envpack
