#include "base/entry.hpp"

#include <cerrno>
#include <charconv>

#include "base/file.hpp"

namespace envpack {

Entry Entry::directory(std::string path) {
  return {.path = std::move(path), .type = EntryType::directory};
}

Entry Entry::symlink(std::string path, std::string target) {
  return {.path = std::move(path), .type = EntryType::symlink, .link = std::move(target)};
}

Entry Entry::generated(std::string path, std::string content, bool executable) {
  return {.path = std::move(path),
          .executable = executable,
          .content = std::make_shared<const std::string>(std::move(content))};
}

Entry Entry::copy_of(std::string path, const std::string& source) {
  const auto real = real_path(source);
  struct stat status {};
  if (!real || ::stat(real->c_str(), &status) != 0) throw file_error("read", source, errno);
  Entry entry{.path = std::move(path), .source = real->string()};
  entry.set_status(status);
  return entry;
}

void Entry::set_status(const struct stat& status) {
  type = S_ISREG(status.st_mode)   ? EntryType::file
         : S_ISDIR(status.st_mode) ? EntryType::directory
         : S_ISLNK(status.st_mode) ? EntryType::symlink
                                   : EntryType::special;
  executable = type == EntryType::file && (status.st_mode & 0111) != 0;
  identity = type == EntryType::file ? FileIdentity::of(status) : FileIdentity();
}

std::uint64_t short_hash(std::string_view sha256_hex) {
  std::uint64_t hash = 0;
  const std::string_view digits = sha256_hex.substr(0, 16);
  std::from_chars(digits.begin(), digits.end(), hash, 16);
  return hash;
}

}  // namespace envpack
