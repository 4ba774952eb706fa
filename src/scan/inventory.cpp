#include "scan/inventory.hpp"

namespace envpack {

std::string Inventory::read(std::string_view path) const {
  const Entry* entry = tree.follow(path);
  if (entry == nullptr || entry->type != EntryType::file) return {};
  return entry->content ? *entry->content : read_file(source_of(*entry));
}

}  // namespace envpack
