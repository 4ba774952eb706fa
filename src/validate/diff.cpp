#include <fmt/format.h>
#include <boost/filesystem/operations.hpp>
#include <map>
#include <nlohmann/json.hpp>

#include "base/text.hpp"
#include "envpack/inspect.hpp"
#include "python/distribution.hpp"
#include "validate/contents.hpp"

namespace envpack {
namespace {

using namespace validation;

struct Summary {
  std::string words;
  Digest digest;
  bool operator==(const Summary&) const = default;
};
using Listing = std::map<std::string, Summary>;

struct Listings {
  Listing packages;
  std::optional<Listing> files;
  std::optional<std::uint64_t> bytes;
};

Listing listing_of(const std::vector<Package>& packages) {
  Listing listing;
  for (const Package& package : packages) {
    listing[package.manager == "pip" ? python::normalize_name(package.name) : package.name].words =
        trim(package.version + " " + package.build);
  }
  return listing;
}

Listings listings_of_report(const fs::path& file) try {
  const auto report = nlohmann::json::parse(read_file(file));
  std::vector<Package> packages;
  for (const auto& item : report.at("packages"))
    packages.push_back({item.at("name"), item.at("version"), item.at("build"), item.at("manager")});
  return {listing_of(packages), std::nullopt, report.at("size").get<std::uint64_t>()};
} catch (const nlohmann::json::exception&) {
  throw Error("cannot read " + file.string(),
              "it is neither an archive nor a whole report of `envpack pack --json`");
}

/// envpack's own records differ whenever anything does, and are left out.
Listings listings_of(const fs::path& archive, Progress& progress) {
  const bool is_regular = is_file(archive);
  if (is_regular &&
      (lowercase(archive.string()).ends_with(".json") ||
       trim(without_bom(File::open(archive.string()).read_at(0, 16))).starts_with("{")))
    return listings_of_report(archive);
  const Facts facts = whole_facts(archive, progress, FileLists::brief);
  const Contents tree(facts);
  Listing files;
  for (const Node& node : tree.nodes()) {
    const std::string_view path = tree.in_root(node.path);
    if (node.type() == EntryType::directory || path.empty() ||
        is_under(path, archive::kManifestDirectory))
      continue;
    const archive::Header& header = node.entry->header;
    files[std::string(path)] = {node.type() == EntryType::symlink
                                    ? "-> " + header.link
                                    : fmt::format("{} bytes{}", header.size,
                                                  (header.mode & 0100) != 0 ? ", executable" : ""),
                                node.entry->digest};
  }
  return {listing_of(tree.environment().packages), std::move(files),
          is_regular ? std::optional(fs::file_size(archive)) : std::nullopt};
}

std::vector<Change> changes_between(const Listing& before, const Listing& after) {
  std::vector<Change> changes;
  for (const auto& [name, old] : before) {
    const auto now = after.find(name);
    if (now == after.end()) {
      changes.push_back({Change::Kind::removed, name, old.words, ""});
    } else if (now->second != old) {
      changes.push_back({Change::Kind::changed, name, old.words, now->second.words});
    }
  }
  for (const auto& [name, now] : after) {
    if (!before.contains(name)) changes.push_back({Change::Kind::added, name, "", now.words});
  }
  std::ranges::sort(changes, {}, &Change::name);
  return changes;
}

}  // namespace

Difference diff(const fs::path& before, const fs::path& after, Progress& progress) {
  const Listings old = listings_of(before, progress);
  const Listings now = listings_of(after, progress);
  const bool has_files = old.files && now.files;
  return {changes_between(old.packages, now.packages),
          has_files ? changes_between(*old.files, *now.files) : std::vector<Change>(), old.bytes,
          now.bytes, has_files};
}

}  // namespace envpack
