// Marshal data has no offsets, so a string may change its length if its own length field follows.
// Finding that field takes a walk over every object before it.
#include "base/text.hpp"
#include "python/bytecode.hpp"
#include "relocate/relocate.hpp"

namespace envpack::relocate {
namespace {

constexpr unsigned kMagicPositionalOnly = 3410;   // 3.8
constexpr unsigned kMagicExceptionTables = 3450;  // 3.11
constexpr int kDeepestNesting = 2000;             // CPython's own limit.
constexpr char kIsReferenced = '\x80';

class MarshalWalker {
 public:
  struct Malformed {};

  MarshalWalker(std::string_view pyc, const python::BytecodeHeader& header, MarshalStrings which,
                const Relocation& relocation)
      : pyc_(pyc), at_(header.size()), header_(header), which_(which), relocation_(relocation) {}

  std::vector<Patch> run() {
    object(0);
    if (at_ != pyc_.size()) throw Malformed();
    return std::move(patches_);
  }

 private:
  std::string_view take(std::uint64_t size) {
    if (size > pyc_.size() - at_) throw Malformed();
    at_ += size;
    return pyc_.substr(at_ - size, size);
  }

  std::uint64_t number(std::size_t width) { return from_little_endian(take(width)); }

  void objects(std::uint64_t count, int depth) {
    for (; count > 0; --count) object(depth);
  }

  /// Returns the object's type.
  char object(int depth, bool is_file_name = false) {
    if (++depth > kDeepestNesting) throw Malformed();
    const std::size_t start = at_;
    const char type = static_cast<char>(take(1)[0] & ~kIsReferenced);
    if (contains("stuaAzZ", type)) {
      const std::string_view text = take(number(type == 'z' || type == 'Z' ? 1 : 4));
      if (is_file_name || which_ == MarshalStrings::all) string(start, type, text, is_file_name);
      return type;
    }
    switch (type) {
      case 'i':
      case 'r':
      case 'R': take(4); break;
      case 'I':
      case 'g': take(8); break;
      case 'y': take(16); break;
      case 'x': take(number(1)); [[fallthrough]];
      case 'f': take(number(1)); break;
      case 'l': take(2 * std::abs(std::int64_t{static_cast<std::int32_t>(number(4))})); break;
      case '(':
      case '[':
      case '<':
      case '>': objects(number(4), depth); break;
      case ')': objects(number(1), depth); break;
      case ':': objects(3, depth); break;
      case '{':
        while (object(depth) != '0') object(depth);
        break;
      case 'c': code(depth); break;
      default:
        if (!contains("0NFTS.", type)) throw Malformed();
    }
    return type;
  }

  void code(int depth) {
    const bool modern = !header_.is_python2() && header_.magic() >= kMagicExceptionTables;
    const bool positional_only = header_.magic() >= kMagicPositionalOnly;
    take(header_.is_python2() ? 16 : positional_only && !modern ? 24 : 20);  // Counts and flags.
    objects(modern ? 5 : 6, depth);  // Instructions, constants and names.
    object(depth, true);
    objects(modern ? 2 : 1, depth);  // Its own name.
    take(4);                         // Its first line.
    objects(modern ? 2 : 1, depth);  // Tables.
  }

  void string(std::size_t start, char type, std::string_view text, bool is_file_name) {
    const std::vector<Patch> inner = replace_each(
        relocation_.prefixes.find(text, {.certain = is_file_name}), relocation_.replacement);
    if (inner.empty()) return;
    const std::string replaced = apply_patches(text, inner);
    // The general forms of the short and ASCII-only types, interned or not.
    const char general = contains("az", type) ? 'u' : contains("AZ", type) ? 't' : type;
    patches_.push_back({start, at_ - start,
                        static_cast<char>(general | (pyc_[start] & kIsReferenced)) +
                            to_little_endian(replaced.size(), 4) + replaced});
  }

  std::string_view pyc_;
  std::size_t at_;
  const python::BytecodeHeader& header_;
  MarshalStrings which_;
  const Relocation& relocation_;
  std::vector<Patch> patches_;
};

}  // namespace

std::optional<std::vector<Patch>> rewrite_marshal(std::string_view pyc, MarshalStrings which,
                                                  const Relocation& relocation) {
  const auto header = python::BytecodeHeader::parse(pyc);
  if (!header) return std::nullopt;
  try {
    return MarshalWalker(pyc, *header, which, relocation).run();
  } catch (const MarshalWalker::Malformed&) {
    return std::nullopt;
  }
}

}  // namespace envpack::relocate
