#include "base/text.hpp"
#include "base/walk.hpp"
#include "relocate/metadata.hpp"
#include "source/source.hpp"

namespace envpack::source {
namespace {

bool is_base_environment(const fs::path& prefix) {
  return is_folder(prefix / "condabin") || is_file(prefix / "pkgs/urls.txt") ||
         is_folder(prefix / "pkgs/cache") || is_file(prefix / "envs/.conda_envs_dir_test");
}

/// What a base environment holds beside itself, and an installer's notes on where and when it ran.
Skip installer_state_in(const fs::path& prefix) {
  return [prefix, is_base = is_base_environment(prefix)](std::string_view path) {
    if (is_one_of(path, {"pkgs", "envs", "conda-bld"})) return is_base;
    if (parent_of(path) == "envs") return is_folder(prefix / std::string(path) / "conda-meta");
    return path.starts_with("conda-meta/.") ||
           is_one_of(path, {".conda_lock", ".messages.txt", "conda-meta/created_at",
                            "conda-meta/initial-state.explicit.txt", "conda-meta/last_modified",
                            "conda-meta/pixi", "conda-meta/pixi_env_prefix"});
  };
}

void refuse_project(const fs::path& directory, const fs::path& shown) {
  if (!real_path(directory / std::string(archive::kBaseIdPath)) || is_folder(directory / "bin"))
    return;
  throw Error("cannot pack " + shown.string(), "it is the project that goes with some base",
              "pack the environment that they were made from");
}

Kind kind_of(const fs::path& prefix, const fs::path& shown) {
  const std::string what = "cannot pack " + shown.string();
  if (is_one_of(prefix.string(), {"/usr", "/"})) {
    throw Error(what, "that is the whole system, not an environment",
                "make a venv with `python3 -m venv`, install your packages there, and pack that: "
                "the system's Python is bundled with it");
  }
  if (is_folder(prefix)) list_directory(prefix);  // Says so if it cannot be read.
  if (is_folder(prefix / "conda-meta")) return Kind::conda;
  if (python::is_venv(prefix)) return Kind::venv;
  for (const char* top : {"lib", "lib64"}) {
    for (const std::string& name : list_directory(prefix / top)) {
      if (is_folder(prefix / "bin") && is_file(prefix / top / name / "os.py")) return Kind::python;
    }
  }
  throw Error(
      what,
      "it is not an environment: it has no conda-meta, no pyvenv.cfg and no lib/pythonX.Y/os.py",
      "give the directory that holds bin/ and lib/");
}

/// These are read by their paths on disk, where a link would lead to a file of this machine.
void refuse_linked_metadata(const Tree& tree, const fs::path& archive) {
  for (const Entry& entry : tree) {
    const bool is_metadata = is_one_of(entry.path, {"conda-meta", "pyvenv.cfg", "lib"}) ||
                             is_under(entry.path, "conda-meta") ||
                             name_of(entry.path) == "orig-prefix.txt";
    if (is_metadata && entry.type == EntryType::symlink && tree.follow(entry.path) == nullptr) {
      throw Error("cannot pack " + archive.string(),
                  entry.path + " is a link that leaves the archive");
    }
  }
}

/// Each record is parsed only here: its entry gets the text that is to be packed.
std::vector<conda::Record> read_and_scrub_records(Tree& tree, unsigned threads) {
  return conda::read_records(tree.root(), threads, [&](const auto& record, const auto& json) {
    Entry* entry = tree.find(record.path);
    if (entry == nullptr || entry->type != EntryType::file) return;
    entry->source = tree.source_of(*entry);
    entry->content = std::make_shared<const std::string>(relocate::scrub_metadata(json));
  });
}

/// Notes on each entry what its package says of it, and returns the files that are gone. The
/// records are only a hint: what is on disk is packed, whoever owns it.
std::vector<std::string> mark_owners(const std::vector<conda::Record>& records, Tree& tree) {
  std::vector<std::string> missing;
  for (const conda::Record& record : records) {
    for (const conda::Record::Path& listed : record.paths) {
      Entry* entry = tree.find(listed.path);
      if (entry == nullptr) {  // Some installers list files through the lib/python3.1 link.
        const Resolution parent = tree.resolve(parent_of(listed.path));
        if (parent.outcome != Resolution::Outcome::inside) continue;
        const std::string path = join_path(parent.path, name_of(listed.path));
        entry = tree.find(path);
        if (entry == nullptr && !path.ends_with(".pyc")) missing.push_back(path);
      }
      if (entry == nullptr) continue;
      tree.add_owner(*entry, static_cast<std::int32_t>(&record - records.data()));
      entry->placeholder_length = std::max(entry->placeholder_length, listed.placeholder_length);
      entry->original_hash = listed.original_hash;
    }
  }
  return missing;
}

}  // namespace

std::string_view to_string(Kind kind) {
  return kind == Kind::conda ? "conda" : kind == Kind::venv ? "venv" : "python";
}

Installation scan(const fs::path& directory, std::vector<std::string> build_prefixes,
                  const Permissions& may, const Request& request) {
  refuse_project(directory, request.location);
  const Kind kind = kind_of(directory, request.location);
  if (request.is_thin && kind != Kind::venv) {
    throw UsageError("cannot use --python-prefix with " + request.location.string(),
                     "it is not a venv, and has a Python of its own");
  }
  Installation found{.kind = kind, .tree = Tree(directory), .may = may};
  Tree& tree = found.tree;
  tree.add(walk(directory, request.threads,
                kind == Kind::conda ? installer_state_in(directory) : Skip()));
  if (!may.read_outside) refuse_linked_metadata(tree, request.location);

  if (kind == Kind::conda) {
    found.records = read_and_scrub_records(tree, request.threads);
    found.missing = mark_owners(found.records, tree);
  } else if (kind == Kind::python) {
    found.base = python::Base{.prefix = directory};
  } else {
    found.venv = python::read_venv(tree);
    if (!request.is_thin)
      found.base = python::find_base_python(directory, found.venv->library_name);
  }
  if (const std::string text = tree.read(archive::kManifestPath); !text.empty())
    found.earlier_pack = archive::parse_manifest(text);

  found.build_prefixes = std::move(build_prefixes);
  std::ranges::move(recorded_prefixes(found), std::back_inserter(found.build_prefixes));
  return found;
}

}  // namespace envpack::source
