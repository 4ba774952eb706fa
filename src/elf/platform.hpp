#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace envpack::elf {

/// Linux on one kind of CPU. It comes from an environment's files, and may not be this machine's.
struct Platform {
  /// From what `uname -m`, conda, Docker or Debian call it. Nothing for an unknown name.
  static std::optional<Platform> parse(std::string_view name);

  /// That of this machine.
  static Platform host();
  /// Whether what requires the platform of that name, or none, runs on this machine.
  static bool runs_here(std::string_view name) { return name.empty() || name == host().name(); }

  /// As `uname -m` spells it.
  std::string cpu() const;
  /// Such as "linux-x86_64".
  std::string name() const { return "linux-" + cpu(); }
  bool operator==(const Platform&) const = default;

  std::uint16_t machine = 0;  ///< EM_*
  bool is_64_bit = true;
  bool is_big_endian = false;
};

}  // namespace envpack::elf
