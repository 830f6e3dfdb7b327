// NVRTC does not say which files it read. So this follows every #include, whatever #if surrounds it,
// into every folder that has a file of that name. That covers more than NVRTC reads, and never less.
#include "verifier/cuda/inputs.hpp"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <set>

#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cuda {

namespace {

namespace fs = std::filesystem;
constexpr size_t none = std::string_view::npos;

struct Inclusions {
  struct Name {
    std::string text;
    bool quoted;
  };
  std::vector<Name> names;
  bool computes_name = false, computes_probe = false;
};

std::string join_continued_lines(std::string_view text) {
  std::string joined;
  for (size_t at = text.find('\\'); at != none; at = text.find('\\')) {
    const size_t next = text.find_first_not_of(" \t\r", at + 1);
    const bool continues = next != none && text[next] == '\n';
    joined += text.substr(0, continues ? at : at + 1);
    text.remove_prefix(continues ? next + 1 : at + 1);
  }
  return joined += text;
}

// Whether a word that follows `line` can be the name of a directive.
bool opens_directive(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  if (line.find("*/") == none && line.find("//") != none) return false;
  return line.ends_with('#') || line.ends_with("%:") || line.ends_with("*/");
}

// Upper case too, for libraries wrap __has_include in macros such as _CCCL_HAS_INCLUDE.
Inclusions find_inclusions(std::string_view text) {
  Inclusions found;
  for (const std::string_view word : {"include", "INCLUDE"})
    for (const char* hit = text.data();
         (hit = static_cast<const char*>(memmem(hit, text.data() + text.size() - hit, word.data(), word.size())));
         ++hit) {
      const std::string_view before(text.data(), hit);
      std::string_view after = text.substr(before.size() + word.size());
      if (after.starts_with("_next")) after.remove_prefix(5);
      after.remove_prefix(std::min(after.find_first_not_of(" \t("), after.size()));
      if (after.starts_with('"') || after.starts_with('<')) {
        const bool quoted = after[0] == '"';
        found.names.push_back(
            {std::string(after.substr(1, after.find_first_of(quoted ? "\"\n" : ">\n", 1) - 1)), quoted});
      } else if (word == "include") {
        found.computes_probe |= before.ends_with("__has_");
        found.computes_name |= opens_directive(before.substr(before.rfind('\n') + 1));
      }
    }
  return found;
}

bool reads_more_than_headers(std::string_view text) {
  constexpr std::string_view signs[] = {"__TIME__", "__TIMESTAMP__", "__DATE__", "__has_embed"};
  for (const std::string_view directive : {"embed", "import"})
    for (size_t at = text.find(directive); at != none; at = text.find(directive, at + 1))
      if (opens_directive(text.substr(0, at).substr(text.rfind('\n', at) + 1))) return true;
  return std::ranges::any_of(signs, [&](std::string_view sign) { return text.find(sign) != none; });
}

class Survey {
 public:
  Survey(const Compilation& compilation, const std::string& toolkit) : compilation_(compilation), toolkit_(toolkit) {}

  std::optional<Fingerprint> run() && {
    mix(fs::current_path().native());
    for (const std::string& flag : compilation_.flags) {
      read({}, flag, false);
      if (flag.starts_with("-I")) folders_.push_back(flag.substr(2));
      if (flag.starts_with("--pre-include=")) want(flag.substr(flag.find('=') + 1));
    }
    for (const SourceFile& header : compilation_.headers) mix(header.path), mix(header.text);
    read(compilation_.source.path, compilation_.source.text, false);
    while (!pending_.empty() && known_) {
      const std::string name = std::move(pending_.back());
      pending_.pop_back();
      look_up(name);
    }
    return known_ ? std::optional(print_) : std::nullopt;
  }

 private:
  void mix(std::string_view text) {
    const Fingerprint part = fingerprint_all(text);
    print_ = fingerprint(print_.low, print_.high, part.low, part.high);
  }

  void want(const std::string& name) {
    if (wanted_.insert(name).second) pending_.push_back(name);
  }

  void look_up(const std::string& name) {
    const auto given = std::ranges::find(compilation_.headers, name, &SourceFile::path);
    if (given != compilation_.headers.end()) return read(name, given->text, false);
    if (name.starts_with('/')) return visit(name);
    for (const std::string& folder : folders_) visit(folder + "/" + name);
  }

  void visit(const std::string& path) {
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    if (!fs::exists(status) || fs::is_directory(status)) return;
    // A file reached by two routes has the same neighbours only if its folder is the same.
    const fs::path file = fs::canonical(fs::path(path).parent_path()) / fs::path(path).filename();
    mix(path), mix(file.native());
    if (visited_.insert(file).second)
      read(file, read_bytes(file), !toolkit_.empty() && file.native().starts_with(toolkit_ + "/"));
  }

  void read(const fs::path& path, std::string_view bytes, bool in_toolkit) {
    mix(path.native()), mix(bytes);
    const std::string text = join_continued_lines(bytes);
    const Inclusions inclusions = find_inclusions(text);
    for (const auto& [name, quoted] : inclusions.names) {
      want(name);
      if (quoted) want(fs::absolute(path.parent_path() / "." / name));
    }
    if (!in_toolkit)
      known_ &= !inclusions.computes_name && !inclusions.computes_probe && !reads_more_than_headers(text);
    else if (inclusions.computes_name) want_library_of(path);
  }

  // Thrust computes the names of its own headers.
  void want_library_of(const fs::path& header) {
    fs::path root = toolkit_;
    if (header.native().starts_with(toolkit_ + "/cccl/")) root /= "cccl";
    const fs::path library = root / *header.lexically_relative(root).begin();
    if (!fs::is_directory(library)) known_ = false;
    else if (visited_.insert(library).second)
      for (const auto& entry : fs::recursive_directory_iterator(library)) want(entry.path().lexically_relative(root));
  }

  const Compilation& compilation_;
  const std::string& toolkit_;
  std::vector<std::string> folders_{"."}, pending_;
  std::set<std::string> wanted_, visited_;
  Fingerprint print_;
  bool known_ = true;
};

}  // namespace

std::optional<Fingerprint> fingerprint_inputs(const Compilation& compilation, const std::string& toolkit) try {
  return Survey(compilation, toolkit).run();
} catch (const InputError&) {
  return std::nullopt;  // a header that cannot be read; NVRTC says so if it matters
} catch (const fs::filesystem_error&) {
  return std::nullopt;
}

}  // namespace warpproof::cuda
