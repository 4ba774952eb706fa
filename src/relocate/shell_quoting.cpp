#include <algorithm>
#include <string>

#include "base/text.hpp"
#include "relocate/rewriters.hpp"

namespace envpack::relocate {
namespace {

class ShellLexer {
 public:
  explicit ShellLexer(std::string_view script) : script_(script) {}

  std::optional<std::vector<Quoting>> run() {
    while (!rest().empty()) {
      if (!(open_.ends_with('"') ? step_in_double_quotes() : step_in_command()))
        return std::nullopt;
    }
    if (!open_.empty() || !documents_.empty()) return std::nullopt;
    return std::move(quoting_);
  }

 private:
  struct HereDocument {
    std::string end;
    Quoting quoting;
  };

  std::string_view rest() const { return script_.substr(quoting_.size()); }

  bool take(std::size_t count, Quoting quoting) {
    quoting_.insert(quoting_.end(), std::min(count, rest().size()), quoting);
    return true;
  }

  bool enter(char opener, std::size_t length) {
    open_ += opener;
    return take(length, Quoting::bare);
  }

  bool leave() {
    open_.pop_back();
    return take(1, Quoting::bare);
  }

  bool at_word_start() const {
    return quoting_.empty() || (quoting_.back() != Quoting::literal &&
                                contains(" \t\n;&|(", script_[quoting_.size() - 1]));
  }

  bool step_in_double_quotes() {
    const std::string_view text = rest();
    if (text[0] == '\\') return take(2, Quoting::literal);
    if (text[0] == '"') return leave();
    if (text[0] == '`') return enter('`', 1);
    if (text.starts_with("$(")) return enter('(', 2);
    return take(1, Quoting::expanding);
  }

  bool step_in_command() {
    const std::string_view text = rest();
    switch (text[0]) {
      case '\\': return take(2, Quoting::literal);
      case '"': return enter('"', 1);
      case '`': return open_.ends_with('`') ? leave() : enter('`', 1);
      case '\'': {
        const std::size_t end = text.find('\'', 1);
        return end != npos && take(end + 1, Quoting::single);
      }
      case '\n': return take(1, Quoting::bare) && take_here_documents();
      default: break;
    }
    if (text[0] == '#' && at_word_start()) return take(text.find('\n'), Quoting::expanding);
    if (text.starts_with("$'")) return take_ansi_string();
    if (text.starts_with("$(")) return enter('(', 2);
    if (text.starts_with("<<<")) return take(3, Quoting::bare);
    if (text.starts_with("<<")) return announce_here_document();
    if (open_.ends_with('(')) {
      // The patterns of a case close parentheses that they never opened.
      if (text.starts_with("case ") && at_word_start()) return false;
      if (text[0] == '(') return enter('(', 1);
      if (text[0] == ')') return leave();
    }
    return take(1, Quoting::bare);
  }

  bool take_ansi_string() {
    const std::string_view text = rest();
    for (std::size_t at = 2; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
      if (text[at] == '\'') return take(at + 1, Quoting::literal);
    }
    return false;
  }

  bool announce_here_document() {
    take(rest().find_first_not_of("<- \t"), Quoting::bare);
    std::string end(rest().substr(0, rest().find_first_of(" \t\n;&|<>)")));
    take(end.size(), Quoting::literal);
    const bool quoted = std::erase_if(end, [](char c) { return contains("'\"\\", c); }) > 0;
    documents_.push_back({end, quoted ? Quoting::literal : Quoting::expanding});
    return !end.empty();
  }

  bool take_here_documents() {
    for (const HereDocument& document : documents_) {
      for (bool ended = false; !ended;) {
        if (rest().empty()) return false;
        const std::string_view line = rest().substr(0, rest().find('\n'));
        ended = line.substr(std::min(line.find_first_not_of('\t'), line.size())) == document.end;
        // A command substitution has quotes of its own, which are not followed here.
        const bool nested = contains(line, "$(") || contains(line, '`');
        take(line.size() + 1, nested ? Quoting::literal : document.quoting);
      }
    }
    documents_.clear();
    return true;
  }

  std::string_view script_;
  std::vector<Quoting> quoting_;
  std::string open_;  ///< The quotes and substitutions that we are inside, outermost first.
  std::vector<HereDocument> documents_;
};

}  // namespace

std::optional<std::vector<Quoting>> shell_quoting(std::string_view script) {
  return ShellLexer(script).run();
}

}  // namespace envpack::relocate
