#include "tests/fuzz/target.hpp"
#include "verifier/ptx/linker.hpp"

// Linking lowers every instruction that main() can reach.
void read_input(std::string text) {
  using namespace warpproof;
  const SourceFile file{"fuzz.ptx", std::move(text)};
  const ptx::Module module = ptx::parse(file.text, file.path);
  const auto no_source = [](std::string_view) { return std::optional<SourceFile>(); };
  if (const ptx::Function* main = module.function("main"); main && main->defined)
    ptx::Linker(module, module, {file.text.size() % 2 == 0, no_source, file}).link();
}
