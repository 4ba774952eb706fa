#pragma once

#include <fmt/format.h>
#include <toml++/toml.h>

#include "base/file.hpp"

namespace envpack {

/// Empty if there is no such file. Throws, naming the line, if it is not valid.
inline toml::table read_toml(const fs::path& file) {
  try {
    return toml::parse(read_file_if_present(file).value_or(""));
  } catch (const toml::parse_error& error) {
    throw Error("cannot read " + file.string(),
                fmt::format("line {}: {}", error.source().begin.line, error.description()),
                "correct the file");
  }
}

}  // namespace envpack
