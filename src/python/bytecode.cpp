#include "python/bytecode.hpp"

#include <fmt/format.h>

#include "base/digest.hpp"
#include "base/entry_path.hpp"
#include "base/text.hpp"

namespace envpack::python {
namespace {

// The first magic number of each change that matters here.
constexpr unsigned kMagicPython3 = 3000;
constexpr unsigned kMagicWithSize = 3210;   // 3.3
constexpr unsigned kMagicWithFlags = 3392;  // 3.7, PEP 552
constexpr unsigned kMagicSipHash13 = 3450;  // 3.11
constexpr unsigned kMagicPython2 = 20000;

constexpr unsigned kHashBased = 1;
constexpr unsigned kCheckSource = 2;

}  // namespace

std::optional<BytecodeHeader> BytecodeHeader::parse(std::string_view bytes) {
  if (bytes.size() < 8 || bytes.substr(2, 2) != "\r\n") return std::nullopt;
  const std::uint64_t magic = from_little_endian(bytes.substr(0, 2));
  const std::size_t size = magic >= kMagicPython2 || magic < kMagicWithSize ? 8
                           : magic < kMagicWithFlags                        ? 12
                                                                            : 16;
  if (magic < kMagicPython3 || bytes.size() < size) return std::nullopt;
  return BytecodeHeader(bytes.substr(0, size));
}

unsigned BytecodeHeader::magic() const {
  return static_cast<unsigned>(from_little_endian(bytes_.substr(0, 2)));
}

bool BytecodeHeader::is_python2() const {
  return magic() >= kMagicPython2;
}

bool BytecodeHeader::uses_time() const {
  return size() < kLongest || (bytes_[4] & kHashBased) == 0;
}

bool BytecodeHeader::matches_time(std::int64_t source_time, std::uint64_t source_size) const {
  const std::string stamp = to_little_endian(static_cast<std::uint64_t>(source_time), 4) +
                            (size() > 8 ? to_little_endian(source_size, 4) : "");
  return bytes_.ends_with(stamp);
}

bool BytecodeHeader::accepts(std::string_view source, std::int64_t source_time) const {
  if (uses_time()) return matches_time(source_time, source.size());
  return bytes_.ends_with(hash_of(source));
}

std::string BytecodeHeader::restamped(std::string_view source, std::int64_t archive_time) const {
  const std::string magic_bytes = bytes_.substr(0, 4);
  if (size() == kLongest) {
    return magic_bytes + to_little_endian(kHashBased | kCheckSource, 4) + hash_of(source);
  }
  return magic_bytes + to_little_endian(static_cast<std::uint64_t>(archive_time), 4) +
         (size() > 8 ? to_little_endian(source.size(), 4) : "");
}

std::string BytecodeHeader::hash_of(std::string_view source) const {
  const std::string key = bytes_.substr(0, 4) + std::string(12, '\0');
  return magic() >= kMagicSipHash13 ? siphash(key, source, 1, 3) : siphash(key, source, 2, 4);
}

std::optional<BytecodeName> parse_bytecode_name(std::string_view path) {
  if (!path.ends_with(".pyc") && !path.ends_with(".pyo")) return std::nullopt;
  std::string_view stem = path.substr(0, path.size() - 4);
  const std::string_view directory = parent_of(path);
  if (name_of(directory) != "__pycache__") {
    return BytecodeName{std::string(stem) + ".py", "", path.ends_with('o') ? 1 : 0};
  }
  stem = name_of(stem);
  BytecodeName name;
  if (stem.ends_with(".opt-1") || stem.ends_with(".opt-2")) {
    name.optimization = stem.back() - '0';
    stem.remove_suffix(6);
  }
  // pytest's tags have dots of their own: cpython-311-pytest-8.3.4.
  const std::size_t dot = std::min(stem.rfind(".cpython-"), stem.rfind('.'));
  if (dot == npos) return std::nullopt;
  name.tag = stem.substr(dot + 1);
  name.source = join_path(parent_of(directory), stem.substr(0, dot)) + ".py";
  return name;
}

std::string bytecode_tag(Version version) {
  return version.major == 2 ? "" : fmt::format("cpython-{}{}", version.major, version.minor);
}

std::string bytecode_path(std::string_view source, Version version) {
  const std::string tag = bytecode_tag(version);
  if (tag.empty()) return std::string(source) + "c";
  const std::string_view name = name_of(source);
  return join_path(parent_of(source),
                   fmt::format("__pycache__/{}.{}.pyc", name.substr(0, name.size() - 3), tag));
}

}  // namespace envpack::python
