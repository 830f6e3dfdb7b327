#include <algorithm>

#include "tests/fuzz/target.hpp"
#include "verifier/ptx/linker.hpp"

// Linking lowers every instruction that main() can reach, so a file without one gets one that names a kernel.
void read_input(std::string text) {
  using namespace warpproof;
  const SourceFile file{"fuzz.ptx", std::move(text)};
  ptx::Module module = ptx::parse(file.text, file.path);
  const auto kernel = std::ranges::find(module.functions, true, &ptx::Function::is_kernel);
  if (!module.function("main") && kernel != module.functions.end())
    module = ptx::parse(file.text + "\n.func main() { .reg .b64 k; mov.b64 k, " + std::string(kernel->name) + "; }",
                        file.path);

  // The length picks the options.
  const size_t choice = file.text.size();
  ptx::LinkOptions options{choice % 2 == 0, [&](std::string_view) { return std::optional(file); }, std::nullopt};
  if (choice % 3 == 0) options.device_file = file;
  if (choice % 5 == 0) options.example.emplace();
  if (const ptx::Function* main = module.function("main"); main && main->defined)
    ptx::Linker(module, module, options).link();
}
