#pragma once

#include "base/text.hpp"
#include "relocate/relocate.hpp"
#include "support/scratch.hpp"

namespace envpack::test {

inline constexpr const char* kAnchor = "/proc/self/fd/900";

/// For an environment with Python 3.11, Perl and Lua.
inline relocate::Relocation relocation_from(const std::string& prefix) {
  return {relocate::PrefixMatcher({prefix}), relocate::Relocation::Mode::anchor, kAnchor,
          python::Version{3, 11}, [](std::string_view path) {
            return is_one_of(path, {"bin/python", "bin/python3.11", "bin/perl", "bin/lua"});
          }};
}

inline std::string relocated(std::string_view bytes, const relocate::FileTraits& file,
                             const relocate::Relocation& relocation = relocation_from("/opt/env")) {
  return apply_patches(bytes, relocate::relocate_file(bytes, file, relocation).patches);
}

}  // namespace envpack::test
