#include "verifier/cat/model.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/case_conv.hpp>
#include <filesystem>
#include <map>
#include <mutex>

#include "verifier/support/errors.hpp"
#include "verifier/support/files.hpp"

namespace warpproof::cat {

bool Axiom::reports_race() const {
  const std::string lower = boost::to_lower_copy(name);
  return lower == "dr" || lower.find("race") != std::string::npos || lower.find("racy") != std::string::npos;
}

std::vector<std::string> built_in_models() {
  std::vector<std::string> names;
  for (const BuiltInFile& file : built_in_files())
    if (const std::filesystem::path path = file.path; path.parent_path() == "models") names.push_back(path.stem());
  return names;
}

const Model& load_model(const std::string& name_or_path) {
  static std::mutex lock;
  static std::map<std::string, Model> loaded;
  const std::lock_guard guard(lock);
  if (const auto found = loaded.find(name_or_path); found != loaded.end()) return found->second;
  if (name_or_path.ends_with(".cat"))
    return loaded[name_or_path] = compile_model(read_text(name_or_path), name_or_path);
  const auto text = built_in_file("models/" + name_or_path + ".cat");
  if (!text)
    throw InputError(fmt::format("there is no model '{}'; name a .cat file or one of: {}", name_or_path,
                                 fmt::join(built_in_models(), ", ")));
  Model& model = loaded[name_or_path] = compile_model(*text, "built-in " + name_or_path + ".cat");
  model.name = name_or_path;
  return model;
}

}  // namespace warpproof::cat
