#include "scan/conda_packages.hpp"

#include <algorithm>

#include "base/parallel.hpp"

namespace envpack {

std::vector<CondaRecord> read_conda_records(const fs::path& prefix, unsigned threads) {
  std::vector<std::string> names = list_directory(prefix / "conda-meta");
  std::erase_if(names, [&](const std::string& name) {
    return !is_conda_record("conda-meta/" + name) || !is_file(prefix / "conda-meta" / name);
  });
  std::vector<CondaRecord> records(names.size());
  parallel_for(names.size(), threads, [&](std::size_t index, unsigned) {
    const fs::path file = prefix / "conda-meta" / names[index];
    records[index] = parse_conda_record(read_file(file), file.string());
  });
  return records;
}

void apply_conda_records(const std::vector<CondaRecord>& records, Inventory& inventory) {
  Tree& tree = inventory.tree;
  std::vector<Package>& packages = inventory.environment.packages;
  for (const CondaRecord& record : records) {
    for (const CondaRecord::Path& listed : record.paths) {
      Entry* entry = tree.find(listed.path);
      if (entry == nullptr) {  // Some installers list files through the lib/python3.1 link.
        const Resolution parent = tree.resolve(parent_of(listed.path));
        if (parent.outcome != Resolution::Outcome::inside) continue;
        const std::string path = join_path(parent.path, name_of(listed.path));
        entry = tree.find(path);
        if (entry == nullptr && !path.ends_with(".pyc")) inventory.missing.push_back(path);
      }
      if (entry == nullptr) continue;
      entry->package = static_cast<std::int32_t>(packages.size());
      entry->placeholder_length = std::max(entry->placeholder_length, listed.placeholder_length);
      entry->original_hash = listed.original_hash;
    }
    for (const std::string& needed : record.depends)
      inventory.dependents.emplace(needed, record.package.name);
    packages.push_back(record.package);
  }
}

}  // namespace envpack
