#include "scan/bundle_data.hpp"

#include <fmt/format.h>
#include <algorithm>
#include <boost/filesystem/operations.hpp>
#include <set>

#include "base/text.hpp"
#include "scan/borrow.hpp"
#include "scan/bundle_libraries.hpp"
#include "scan/conda_packages.hpp"

namespace envpack {
namespace {

bool is_run_time_data(std::string_view path) {
  const auto in_any = [&](std::initializer_list<std::string_view> directories) {
    return std::ranges::any_of(
        directories, [&](std::string_view directory) { return is_under(path, directory); });
  };
  if (path.starts_with("lib/python") || path.ends_with(".a") ||
      (parent_of(path) == "lib" && path != "lib/terminfo"))
    return false;
  return in_any({"lib", "share", "ssl", "etc"}) &&
         !in_any(
             {"lib/pkgconfig", "lib/cmake", "share/man", "share/doc", "share/info", "etc/conda"});
}

/// A conda library has paths into its prefix compiled in. What it finds there belongs to its own
/// package, or to one that this depends on and that holds only data, such as ca-certificates.
void bundle_conda_data(Inventory& inventory, unsigned threads) {
  const std::string base = inventory.base_prefix.string() + "/";
  const std::vector<CondaRecord> records = read_conda_records(base, threads);
  std::map<std::string_view, std::pair<const CondaRecord*, const CondaRecord::Path*>> owners;
  for (const CondaRecord& record : records) {
    for (const CondaRecord::Path& listed : record.paths) owners[listed.path] = {&record, &listed};
  }
  const auto owner_of = [&](const Entry& entry) {
    return entry.source.starts_with(base)
               ? owners.find(std::string_view(entry.source).substr(base.size()))
               : owners.end();
  };
  std::set<std::string> used;
  std::set<std::string> depended_on;
  for (const Entry& entry : inventory.tree) {
    const auto owner = owner_of(entry);
    if (owner == owners.end() || !used.insert(owner->second.first->package.name).second) continue;
    depended_on.insert(owner->second.first->depends.begin(), owner->second.first->depends.end());
  }

  std::vector<Entry> data;
  for (const CondaRecord& record : records) {
    const bool only_data = std::ranges::none_of(record.paths, [](const CondaRecord::Path& listed) {
      return listed.path.starts_with("lib/") || listed.path.starts_with("bin/");
    });
    if (!used.contains(record.package.name) &&
        !(only_data && depended_on.contains(record.package.name)))
      continue;
    for (const CondaRecord::Path& listed : record.paths) {
      const fs::path source = base + listed.path;
      if (!is_run_time_data(listed.path) || normalize_path(listed.path) != listed.path ||
          inventory.tree.find(listed.path) != nullptr || !real_path(source)) {
        continue;
      }
      const bool stays_link = fs::is_symlink(source) && fs::read_symlink(source).is_relative();
      data.push_back(stays_link ? Entry::symlink(listed.path, fs::read_symlink(source).string())
                                : Entry::copy_of(listed.path, source.string()));
    }
  }
  inventory.tree.add(std::move(data));
  bundle_libraries(inventory, threads);  // For the plug-ins among the data.
  for (Entry& entry : inventory.tree) {
    if (const auto owner = owner_of(entry); owner != owners.end()) {
      entry.placeholder_length = owner->second.second->placeholder_length;
      entry.original_hash = owner->second.second->original_hash;
    }
  }
}

/// Copies the first of the candidates that exists to `path`, unless the tree has that already, and
/// has the variables name it.
bool bundle_first(Inventory& inventory, unsigned threads, const std::string& path,
                  const std::vector<fs::path>& candidates,
                  std::initializer_list<const char*> variables) {
  if (inventory.tree.follow(path) == nullptr) {
    const auto source = std::ranges::find_if(
        candidates, [](const fs::path& candidate) { return real_path(candidate).has_value(); });
    if (source == candidates.end()) return false;
    if (is_file(*source)) {
      inventory.tree.add(Entry::copy_of(path, source->string()));
    } else {
      // Copies of the time zones with leap seconds and without, and the builder's own zone.
      auto entries = borrow_directory(path, *source, "/usr", threads, [](std::string_view name) {
        return is_one_of(name, {"right", "posix", "localtime", "demos"});
      });
      std::erase_if(entries, [](const Entry& entry) { return entry.link.starts_with('/'); });
      inventory.tree.add(std::move(entries));
    }
    inventory.bundled.push_back({path, *source});
  }
  for (const char* name : variables)
    inventory.activation.variables[name] = fmt::format("{}/{}", Activation::kRoot, path);
  return true;
}

/// A system's library looks where its own distribution keeps things, and variables override that.
void bundle_system_data(Inventory& inventory, unsigned threads) {
  const auto bundle = [&](const std::string& path, const std::vector<fs::path>& candidates,
                          std::initializer_list<const char*> variables) {
    return bundle_first(inventory, threads, path, candidates, variables);
  };
  if (!bundle("ssl/cert.pem",
              {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
               "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"},
              {"SSL_CERT_FILE"})) {
    inventory.findings.push_back({Code::system_data_missing, "", "CA certificates"});
  }
  if (!bundle("share/zoneinfo", {"/usr/share/zoneinfo"}, {"PYTHONTZPATH", "TZDIR"})) {
    inventory.findings.push_back({Code::system_data_missing, "", "time zones"});
  }
  std::set<std::string> names;
  for (const Entry* entry : inventory.tree.children("lib")) names.emplace(name_of(entry->path));
  for (const std::string& name : names) {
    if (name.starts_with("libtinfo"))
      bundle("share/terminfo", {"/lib/terminfo", "/usr/share/terminfo"}, {"TERMINFO_DIRS"});
  }
  // Python builds that link Tcl statically keep its scripts in their own lib.
  for (const std::string& name : list_directory(inventory.base_prefix / "lib")) {
    if (inventory.base_prefix != "/usr") names.insert("lib" + name + ".so");
  }
  for (const std::string& name : names) {
    for (const auto& [tool, variable] :
         {std::pair{"libtcl", "TCL_LIBRARY"}, std::pair{"libtk", "TK_LIBRARY"}}) {
      const std::size_t length = std::string_view(tool).size();
      if (!name.starts_with(tool) || name.size() != length + 6 || !is_digit(name[length]) ||
          !name.ends_with(".so"))
        continue;
      const std::string directory = name.substr(3, length);  // Such as "tcl8.6".
      bundle("lib/" + directory,
             {inventory.base_prefix / "lib" / directory, "/usr/share/tcltk/" + directory,
              "/usr/share/" + directory, "/usr/lib64/tcl/" + directory},
             {variable});
    }
  }
  // Tcl's modules, without which `clock` fails, lie beside its scripts, or on Debian among them.
  if (inventory.tree.find("lib/tcl8.6/tcl8") != nullptr) {
    bundle("lib/tcl8.6/tcl8", {}, {"TCL8_6_TM_PATH"});
  } else if (inventory.tree.find("lib/tcl8.6") != nullptr) {
    bundle("lib/tcl8", {inventory.base_prefix / "lib/tcl8", "/usr/share/tcl8"}, {});
  }
}

}  // namespace

void bundle_data(Inventory& inventory, unsigned threads) {
  if (is_folder(inventory.base_prefix / "conda-meta")) {
    bundle_conda_data(inventory, threads);
  } else {
    bundle_system_data(inventory, threads);
  }
}

}  // namespace envpack
