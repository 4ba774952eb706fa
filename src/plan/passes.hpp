#pragma once

#include "plan/plan.hpp"
#include "plan/selection.hpp"
#include "python/dependencies.hpp"
#include "python/venv.hpp"

// The passes, in the order in which make_plan() runs them. Each changes the plan, and returns what
// it decided in words, for `pack -v`.
namespace envpack::plan {

/// Adds the executable and the standard library of a venv's base.
std::string add_base_python(Plan& plan, const source::Installation& installed, unsigned threads);
/// Instead links a venv to the Python that every node has at `prefix`.
std::string link_to_node_python(Plan& plan, const python::Venv& venv, const std::string& prefix);
std::string list_packages(Plan& plan);
/// Makes each link that leads into the environment relative, however it gets there. With
/// `may_read_outside`, also replaces by its content a link to the interpreter, and each link to a
/// package's own file in a package cache (conda's soft links, uv's symlink mode). Any other link
/// that leaves is kept: following it could ship somebody's private file.
std::string resolve_links(Plan& plan, bool may_read_outside);
std::string find_python(Plan& plan, const source::Installation& installed);
/// Turns each editable install into an ordinary one: its importable packages join site-packages,
/// and what pointed at them goes. Throws, naming the package, if its code cannot be told apart.
std::string embed_editables(Plan& plan, Selection& selection, unsigned threads);
/// For `python -m venv .`, which makes a project's files part of the environment.
std::string screen_own_project(const Plan& plan, Selection& selection);
/// Notes the requirements that are unmet here too, and reports those that only a package outside
/// the environment meets.
std::string check_requirements(Plan& plan, const source::Installation& installed);
/// Adds pixi's activation tables, and what was added to a venv's script, as scripts of their own.
/// Takes the excluded variables out of every file of activation.
std::string take_in_activation(Plan& plan, const source::Installation& installed,
                               Selection& selection);
/// Works out what activation does. An excluded file has no part in that.
std::string capture_activation(Plan& plan, const source::Installation& installed,
                               const Selection& selection);
/// Reports the variables that look like credentials, unless a package or the user vouches for them.
std::string screen_variables(Plan& plan, const Selection& selection);
/// Drops the output itself, an earlier pack's additions, and what installers, programs and desktops
/// have left for their own use.
std::string drop_leftovers(Plan& plan, const source::Installation& installed,
                           const fs::path& output);
/// Drops the links that only give Python another name, whose copies would double a zip:
/// lib/python3.1, a venv's lib64, and 3.14's interpreter with a name outside ASCII.
std::string drop_needless_aliases(Plan& plan, const std::optional<python::Base>& base);
/// Adds the shared libraries that the selected files load from outside, and the data that those
/// read: certificates, time zones, terminal descriptions and Tcl's scripts.
std::string bundle_system_files(Plan& plan, const python::Base& base, const Selection& selection,
                                unsigned threads);
/// Takes the editable packages out of a base, and notes how to pack them by themselves.
std::string split_off_project(Plan& plan, const source::Installation& installed,
                              const Selection& selection);

/// What the Python distributions in the tree ask of each other.
python::Dependencies dependencies_in(const Plan& plan, bool with_those_of_conda);

/// For a source that is itself a base. Throws if its projects would not fit the result.
void keep_as_base(Plan& plan, const archive::Manifest& manifest, const Options& options);
/// Makes sure that bin/python exists and can be run.
std::string complete_interpreter(Plan& plan);
/// Adds libenvpack.so. The files that need it are linked to it as they are written.
std::string add_native_runtime(Plan& plan);
/// Java unpacks a zip's links as text files, so each is replaced by what it leads to. One that
/// leads nowhere, or round in a circle, is reported.
std::string copy_links(Plan& plan);
std::string add_parcel_files(Plan& plan, const ParcelOptions& parcel);
/// Gives each module one bytecode file, whether or not it has been imported, and drops whatever
/// else running it has cached. Without `compile`, only what was installed stays.
std::string complete_bytecode(Plan& plan, const Selection& selection, bool compile);
/// Adds the manifest, the start-up hook, the activation scripts and conda-unpack.
std::string add_runtime_files(Plan& plan, const std::string& alias);

// What passes in different files share.

/// Replaces the line of a script that starts with `start`, after any indentation.
std::string fill_in(std::string_view script, std::string_view start, std::string_view replacement);

/// bin/activate, and the rest of what carries out the plan's activation.
std::vector<Entry> activation_files(const Plan& plan, const std::string& alias);

/// Has the selection hold back those files of a project that are, or may be, private.
void screen_project_files(std::span<const Entry> entries, const Tree& tree, const fs::path& project,
                          Selection& selection);

/// The files that activation reads, with their text. A link that leaves the environment is not one.
std::vector<std::pair<const Entry*, std::string>> activation_texts(const Plan& plan);
/// Whether a file is as its conda package installed it.
bool is_as_installed(const Entry& entry, std::string_view text, const Plan& plan);

/// Whether add_runtime_files() would make an entry anew.
bool is_from_earlier_pack(const Entry& entry, const Plan& plan);

/// Adds another directory's packages to `site`. A distribution or a module that is there already
/// hides a later one as a whole. For `trusted`, see borrow_directory().
void merge_site_directory(const fs::path& directory, const fs::path& trusted,
                          const std::string& site, unsigned threads, Tree& tree);
/// The same for the base's packages, as --system-site-packages shows them.
void merge_system_site_packages(const python::Base& base, const std::string& site, unsigned threads,
                                Tree& tree);

/// What the two halves of bundle_system_files() work with.
struct Bundling {
  Plan& plan;
  const fs::path& base_prefix;
  const Selection& selection;
  unsigned threads;
};

/// Adds, as lib/SONAME, each shared library that the interpreter and these entries load from
/// outside the tree, and notes which files need a new RPATH to find them there.
void bundle_libraries(const Bundling& bundling, std::span<const Entry> users);

}  // namespace envpack::plan
