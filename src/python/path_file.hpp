#pragma once

#include <string>
#include <string_view>
#include <vector>

// The lines of a .pth file. Python runs those that start with an import, and adds the rest to
// sys.path.
namespace envpack::python {

bool is_path_line(std::string_view line);
/// The first module that a line imports. Empty if it imports none.
std::string module_imported_by(std::string_view line);
/// The directories that a line adds to sys.path, as far as they can be read from it.
std::vector<std::string> paths_added_by(std::string_view line);

}  // namespace envpack::python
