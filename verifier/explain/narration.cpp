#include "verifier/explain/narration.hpp"

#include <fmt/ranges.h>

#include <map>

#include "verifier/support/files.hpp"

namespace warpproof::explain {

namespace {

std::string capitalised(std::string text) {
  text[0] = char(std::toupper(static_cast<unsigned char>(text[0])));
  return text;
}

// Each link starts where the one before it ended, so only the first names its start in full.
std::string sentence(const Narrator& narrator, const Derivation::Link& link, bool is_first) {
  constexpr const char* mentions[] = {"that read", "that write", "that fence", "that barrier"};
  static const std::map<std::string_view, std::string_view> phrases{
      {"po", "{0} is followed by {1}"},
      {"rf", "{0} is read by {1}"},
      {"co", "{0} is overwritten by {1}"},
      {"fr", "{0} returns a value older than {1}, so it comes first"},
      {"rmw", "{0} and {1} are the halves of one atomic"},
      {"sync_fence", "suppose {0} takes effect before {1}"},
      {"syncbar", "{0} meets {1}"},
      {"launch", "a launch or a wait for one puts {0} before {1}"},
      {"true-dep", "{0} decides {1}"},
      {"data", "{0} gives its value to {1}"},
      {"addr", "{0} gives its address to {1}"},
      {"ctrl", "{0} decides a branch before {1}"}};
  const auto phrase = phrases.find(link.relation);
  const std::string from =
      is_first ? narrator.event(link.from) : mentions[unsigned(narrator.witness.graph.events[link.from].kind)];
  const std::string to = narrator.event(link.to);
  return capitalised(
      fmt::format(fmt::runtime(phrase == phrases.end() ? "{0} and {1} are related by `{2}`" : phrase->second),
                  link.backwards ? to : from, link.backwards ? from : to, link.relation));
}

std::string model_text(const std::string& file) {
  constexpr std::string_view built_in = "built-in ";
  if (!file.starts_with(built_in)) return read_text(file);
  const std::string name = file.substr(built_in.size());
  return std::string(built_in_file("models/" + name).value_or(built_in_file("models/include/" + name).value_or("")));
}

}  // namespace

std::string Narrator::event(uint32_t event) const {
  const Event& at = witness.graph.events[event];
  const std::string& label = witness.event_labels[event];
  if (at.is_initial()) return "the initial value (" + label.substr(label.find(' ') + 1) + ")";
  std::string ordering = at.is_access() && witness.graph.dialect != Dialect::X86 ? show_ordering(at.access) + " " : "";
  if (witness.graph.dialect == Dialect::C && ordering.ends_with(".sys ")) ordering.erase(ordering.size() - 5, 4);
  const bool mfence = witness.graph.dialect == Dialect::X86 && witness.graph.is_sc_fence(event);
  return fmt::format("the {}{} ({}, line {})", ordering, mfence ? "MFENCE" : label, witness.threads[at.thread],
                     program.sites[at.site].line);
}

std::string Narrator::brief(uint32_t event) const {
  const Event& at = witness.graph.events[event];
  return at.is_initial() ? this->event(event) : witness.threads[at.thread] + "'s " + witness.event_labels[event];
}

void Narrator::tell(const Derivation& derivation, Paragraphs& out) const {
  for (size_t index = 0; index < derivation.links.size(); ++index) {
    const Derivation::Link& link = derivation.links[index];
    out.push_back({fmt::format("{}. [{}] {}.", index + 1, link.relation, sentence(*this, link, index == 0))});
    for (const Derivation::Span& span : derivation.spans) {
      if (span.last != index) continue;
      const std::string names = fmt::format("`{}`", fmt::join(span.names, "`, hence `"));
      if (span.first == index) out.back().text += " That is " + names + ".";
      else
        out.push_back({fmt::format("So by steps {} to {}, {} comes before {} in {}.", span.first + 1, index + 1,
                                   brief(derivation.links[span.first].from), brief(link.to), names)});
    }
  }
}

std::string Narrator::contradiction(const Derivation& derivation) const {
  const std::string from = brief(derivation.from), to = brief(derivation.to);
  if (derivation.links.empty()) return fmt::format("The axiom rules out {} by itself.", from);
  if (derivation.from == derivation.to) return fmt::format("That is a cycle: {} would come before itself.", from);
  if (derivation.also == "rmw")
    return fmt::format("But {} and {} are one atomic, and no write may fall between them.", from, to);
  if (derivation.lacks == "co")
    return fmt::format("So {} must be overwritten by {}, and in this execution it is not.", from, to);
  if (!derivation.lacks.empty())
    return fmt::format("So the two ends must be related by `{}`, and in this execution they are not.",
                       derivation.lacks);
  return fmt::format("The axiom allows no such path from {} to {}{}.", from, to,
                     derivation.also.empty() ? "" : ", which are also related by `" + derivation.also + "`");
}

std::string Narrator::unordered_writes() const {
  const Graph& graph = witness.graph;
  const Relation& order = graph[Choice::Coherence];
  const auto writes = [&](uint32_t at) { return graph.present.has(at) && graph.events[at].kind == EventKind::Write; };
  for (uint32_t b = 0; b < graph.events.size(); ++b)
    for (uint32_t a = 0; a < b && writes(b); ++a)
      if (writes(a) && graph.events[a].location == graph.events[b].location && !order.has(a, b) && !order.has(b, a))
        return capitalised(fmt::format(
            "{} and {} race, so neither has to come after the other, and each thread may see either as the last.",
            event(a), event(b)));
  return "Accesses that race need not be seen in one order, so an update can be lost or a value stay stale.";
}

void quote_axiom(const cat::Axiom& axiom, Paragraphs& out) {
  const size_t colon = axiom.where.rfind(':');
  const std::string text = model_text(axiom.where.substr(0, colon));
  const unsigned line = std::stoul(axiom.where.substr(colon + 1));
  unsigned first = line, last = line;
  if (line > 1 && line_of(text, line - 1).ends_with("*)"))
    for (--first; first > 1 && line_of(text, first).find("(*") == std::string_view::npos;) --first;
  while (line_of(text, last + 1).starts_with(' ')) ++last;
  std::vector<std::string> lines;
  for (unsigned number = first; number <= last; ++number)
    lines.push_back("      " + std::string(line_of(text, number)));
  out.push_back({fmt::format("{}", fmt::join(lines, "\n")), {}, true});
}

std::shared_ptr<Witness> highlighted(const Witness& witness, const Derivation& derivation, const std::string& name) {
  auto copy = std::make_shared<Witness>(witness);
  Relation edges(witness.graph.events.size());
  for (const Derivation::Link& link : derivation.links) edges.add(link.from, link.to);
  copy->highlights.emplace_back(name, std::move(edges));
  return copy;
}

}  // namespace warpproof::explain
