# Run by library.cmake: writes the files that `libraries` lists into the header `output`.
set(rows "")
foreach(library IN LISTS libraries)
  file(READ ${library} bytes HEX)
  file(SIZE ${library} size)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND rows "{\"${bytes}\", ${size}},\n")
endforeach()
file(WRITE ${output} "#pragma once\n#include <string_view>\n#include <vector>\n"
     "namespace envpack::runtime {\n"
     "inline std::vector<std::string_view> libraries() { return {${rows}}; }\n}\n")
