#include "elf/platform.hpp"

#include <elf.h>
#include <sys/utsname.h>

#include "base/text.hpp"

namespace envpack::elf {
namespace {

constexpr std::uint16_t kRiscV = 243;  // glibc 2.17 lacks EM_RISCV.

/// The first name of each is the usual one.
constexpr std::pair<Platform, std::string_view> kCpus[] = {
    {{EM_X86_64}, "x86_64 amd64 x86-64 x64 64"},
    {{EM_AARCH64}, "aarch64 arm64"},
    {{EM_PPC64}, "ppc64le"},
    {{EM_PPC64, true, true}, "ppc64"},
    {{EM_S390, true, true}, "s390x"},
    {{EM_386, false}, "i686"},
    {{EM_ARM, false}, "armv7l"},
    {{kRiscV}, "riscv64"},
};

}  // namespace

std::optional<Platform> Platform::parse(std::string_view name) {
  if (name.starts_with("linux-")) name.remove_prefix(6);
  for (const auto& [platform, names] : kCpus) {
    if (std::ranges::count(words(names), name) > 0) return platform;
  }
  return std::nullopt;
}

Platform Platform::host() {
  utsname system{};
  ::uname(&system);
  return parse(system.machine).value_or(Platform());
}

std::string Platform::cpu() const {
  for (const auto& [platform, names] : kCpus) {
    if (platform == *this) return std::string(words(names)[0]);
  }
  return "machine-" + std::to_string(machine);
}

}  // namespace envpack::elf
