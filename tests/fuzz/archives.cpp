// What decides which entries an archive has, and where they land.
#include <sys/mman.h>
#include <map>

#include "archive/reader.hpp"
#include "base/entry_path.hpp"
#include "base/text.hpp"
#include "fuzz/targets.hpp"

namespace envpack::fuzz {
namespace {

using Links = std::map<std::string, std::string, std::less<>>;

/// The kernel's walk, by recursion. False if it leaves the root or follows too many links.
bool walk_like_kernel(std::string_view path, const Links& links, std::string& at, int& followed) {
  for (const std::string_view name : split(path, '/')) {
    if (name.empty() || name == ".") continue;
    if (name == ".." && at.empty()) return false;
    const std::string next = name == ".." ? std::string(parent_of(at)) : join_path(at, name);
    const auto link = links.find(next);
    if (link == links.end()) {
      at = next;
    } else if (link->second.starts_with('/') || ++followed > 40 ||
               !walk_like_kernel(link->second, links, at, followed)) {
      return false;
    }
  }
  return true;
}

}  // namespace

// The first line is a path, and each later one is "LINK>TARGET".
void links(std::string_view input) {
  const auto rows = split(input, '\n');
  Links table;
  for (const std::string_view row : std::span(rows).subspan(1)) {
    const auto name = normalize_path(row.substr(0, row.find('>')));
    if (name && !name->empty()) table[*name] = row.substr(row.find('>') + 1);
  }
  const Resolution resolution = resolve_links(rows[0], [&](std::string_view step) {
    const auto link = table.find(step);
    return link == table.end() ? nullptr : &link->second;
  });
  std::string expected;
  int followed = 0;
  const bool inside = walk_like_kernel(rows[0], table, expected, followed);
  require(inside == (resolution.outcome == Resolution::Outcome::inside),
          "a path is inside exactly if the kernel would stay inside");
  if (!inside) return;
  require(resolution.path == expected, "a path leads where the kernel would go");
  for (const auto& link : table) {
    const std::string_view from = parent_of(link.first);
    require(normalize_path(join_path(from, relative_path(from, expected))) == expected,
            "a relative path leads to its target");
  }
}

void zip(std::string_view input) {
  File file(::memfd_create("zip", MFD_CLOEXEC), "a.zip");
  file.write(input);
  refuses([&] {
    const auto reader = archive::make_zip_reader(std::move(file));
    while (const auto entry = reader->next()) {
      std::uint64_t size = 0;
      for (std::string_view block; !(block = reader->read()).empty();) size += block.size();
      require(size == entry->header.size, "an entry has the size that its header states");
      require(!contains(entry->header.path + entry->header.link, '\0'), "no name holds a NUL");
    }
  });
}

}  // namespace envpack::fuzz
