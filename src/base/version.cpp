#include "envpack/version.hpp"

namespace envpack {

std::string_view version() {
  return ENVPACK_VERSION;
}

}  // namespace envpack
