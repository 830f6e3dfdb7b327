#include "verifier/explain/outcome.hpp"

#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <sstream>
#include <utility>

#include "verifier/explain/narration.hpp"
#include "verifier/explain/outcome_search.hpp"
#include "verifier/litmus/reader.hpp"
#include "verifier/repair/changes.hpp"
#include "verifier/repair/rewrite.hpp"

namespace warpproof::explain {

namespace {

using Link = Derivation::Link;

std::string question(const Litmus& litmus) {
  const std::string& text = litmus.condition_text;
  const std::string formula = boost::trim_copy(text.substr(std::min(text.find_first_of("ef") + 6, text.size())));
  return litmus.quantifier == Quantifier::Forall ? "not (" + formula + ")" : formula;
}

std::string axiom_names(const cat::Model& model, const std::vector<size_t>& axioms) {
  std::vector<std::string> names;
  for (const size_t axiom : axioms)
    if (std::ranges::count(names, model.axioms[axiom].name) == 0) names.push_back(model.axioms[axiom].name);
  return fmt::format("`{}`", fmt::join(names, "` and `"));
}

// An axiom that only asks for some order between two events has no story to tell.
bool is_bookkeeping(const NearMiss& miss) {
  return !miss.derivation.lacks.empty() && miss.derivation.links.size() == 1 &&
         !find_primitive(miss.derivation.links[0].relation);
}

std::string why_not_computable(const Task& task) {
  const auto computable = [&](const std::string& formula) {
    const Program asked = asking_about(task.program, formula);
    return OutcomeSearch(asked, task.options, task.deadline).computable(task.model);
  };
  if (!computable("true"))
    return "no execution lets every thread reach its end and passes the filter, so there is no outcome at all";
  std::string formula = question(task.program.litmus.value());
  if (formula.find_first_of("~>") == std::string::npos && formula.find("\\/") == std::string::npos &&
      formula.find("not") == std::string::npos) {
    std::erase_if(formula, [](char c) { return c == '(' || c == ')' || c == '\\'; });
    for (std::istringstream parts(formula); std::getline(parts, formula, '/');)
      if (!computable(formula))
        return "whichever write each read returns, nothing ends with " + boost::trim_copy(formula);
  }
  return "whichever write each read returns, the threads do not end with all of these values together";
}

void explain_forbidden(const Task& task, OutcomeSearch& search, std::vector<Section>& sections) {
  const std::vector<size_t> needed = search.needed_axioms(task.model);
  Section section{fmt::format("Forbidden under {}: {}", task.model.name, question(task.program.litmus.value()))};
  if (needed.empty()) {
    section.paragraphs.push_back({"No axiom is needed: " + why_not_computable(task) + "."});
    return sections.push_back(std::move(section));
  }
  std::vector<NearMiss> misses = search.near_misses(task.model, needed);
  if (!std::ranges::all_of(misses, is_bookkeeping)) std::erase_if(misses, is_bookkeeping);
  section.paragraphs.push_back({fmt::format(
      "Every execution with this outcome breaks {} {}.", needed.size() == 1 ? "the axiom" : "one of the axioms",
      boost::replace_all_copy(axiom_names(task.model, needed), "` and `", "`, `"))});
  if (misses.empty()) return sections.push_back(std::move(section));
  for (const NearMiss& miss : misses) {
    if (&miss != &misses.front())
      section = {!miss.reversal.empty() ? miss.reversal : "If instead `" + miss.axiom->name + "` is what breaks"};
    if (miss.reversal.empty()) {
      section.paragraphs.push_back({fmt::format("From {}:", miss.axiom->where)});
      quote_axiom(*miss.axiom, section.paragraphs);
    }
    const Narrator narrator{task.program, *miss.witness};
    narrator.tell(miss.derivation, section.paragraphs);
    section.paragraphs.push_back({narrator.contradiction(miss.derivation)});
    section.witness = highlighted(*miss.witness, miss.derivation, "cycle");
    sections.push_back(std::exchange(section, {}));
  }
}

bool allowed_with_fences_in(const Task& task, const Graph& graph, const std::vector<Link>& pairs, Order order) {
  std::vector<repair::Change> fences;
  fences.reserve(pairs.size());
  for (const Link& pair : pairs)
    fences.push_back(repair::fence_after(task.program, graph.events[pair.from].site, order));
  const Program fenced = repair::apply(task.program, fences);
  return OutcomeSearch(fenced, task.options, task.deadline).allowed_by(task.model).has_value();
}

std::string nothing_promised(const Narrator& narrator, const Link& link) {
  const std::vector<Event>& events = narrator.witness.graph.events;
  return fmt::format("Nothing is promised between {} and {}: {}.", narrator.brief(link.from), narrator.brief(link.to),
                     events[link.from].access.strong() && events[link.to].access.strong()
                         ? "a scope leaves the other thread out"
                         : "a plain access is not atomic");
}

// A pair is to blame if the outcome survives a fence in each of the cycle's other pairs.
void name_reorderings(const Task& task, const Narrator& narrator, const Derivation& cycle, Paragraphs& out) {
  const Graph& graph = narrator.witness.graph;
  std::vector<Link> pairs;
  for (const Link& link : cycle.links)
    if (link.relation == "po" && graph.events[link.from].is_access()) pairs.push_back(link);
  // Full fences also order threads among themselves, which would hide the pair that is to blame.
  const bool needs_full = allowed_with_fences_in(task, graph, pairs, Order::AcquireRelease);
  const Order order = needs_full ? Order::Sequential : Order::AcquireRelease;
  if (needs_full && allowed_with_fences_in(task, graph, pairs, order)) {
    out.push_back({pairs.empty() ? "The threads need not agree on the order of these accesses."
                                 : "A full fence in each `po` step would not forbid it, so reordering within a thread "
                                   "is not the whole cause."});
    for (const Link& link : cycle.links) {
      const Event &from = graph.events[link.from], &to = graph.events[link.to];
      if (from.thread == to.thread || !from.is_access() || from.is_initial() ||
          graph.in_each_others_scope(link.from, link.to))
        continue;
      out.push_back({nothing_promised(narrator, link)});
    }
    if (task.program.find([](const Instruction& at) { return at.access.proxy != Proxy::Generic || at.access.alias; }))
      out.push_back({"Accesses through different proxies or aliases are ordered only by a proxy fence."});
    return;
  }
  for (const Link& link : cycle.links)
    if (link.relation == "rf" && graph.events[link.from].access.strong() && graph.events[link.to].access.strong() &&
        !graph.in_each_others_scope(link.from, link.to))
      out.push_back({nothing_promised(narrator, link)});
  const size_t before = out.size();
  for (size_t index = 0; index < pairs.size(); ++index) {
    std::vector<Link> others = pairs;
    others.erase(others.begin() + long(index));
    if (allowed_with_fences_in(task, graph, others, order))
      out.push_back({fmt::format("{}: {} takes effect before its {}.",
                                 out.size() == before ? "The reordering that it needs" : "Or this one",
                                 narrator.brief(pairs[index].to), narrator.witness.event_labels[pairs[index].from])});
  }
  if (out.size() > before) return;
  std::vector<Link> fenced;
  std::vector<std::string> needed;
  for (const Link& pair : pairs) {
    fenced.push_back(pair);
    if (allowed_with_fences_in(task, graph, fenced, order)) continue;
    fenced.pop_back();
    needed.push_back(
        fmt::format("between {} and its {}", narrator.brief(pair.from), narrator.witness.event_labels[pair.to]));
  }
  out.push_back(
      {fmt::format("No one reordering gives it alone. It needs these places to be without a fence together: {}.",
                   fmt::join(needed, "; "))});
}

Section explain_allowed(const Task& task, OutcomeSearch& search, const Example& example) {
  Section section{fmt::format("Allowed under {}: {}", task.model.name, question(task.program.litmus.value()))};
  const cat::Model& sc = sc_model();
  if (const auto in_turns = search.allowed_by(sc)) {
    section.paragraphs.push_back(
        {fmt::format("An interleaving gives it, with no reordering. The threads take turns as below, and end with {}",
                     in_turns->outcome)});
    section.witness = in_turns->witness;
    return section;
  }
  section.witness = example.witness;
  section.paragraphs.push_back({"No interleaving gives it. The execution below ends with " + example.outcome});
  for (const cat::Axiom& axiom : sc.axioms) {
    const auto cycle = derive_failure(sc, example.witness->graph, axiom);
    if (!cycle) continue;
    const Narrator narrator{task.program, *example.witness};
    section.paragraphs.push_back({"If the threads took turns, each of these steps would go forward in time:"});
    narrator.tell(*cycle, section.paragraphs);
    section.paragraphs.push_back({narrator.contradiction(*cycle)});
    name_reorderings(task, narrator, *cycle, section.paragraphs);
    section.witness = highlighted(*example.witness, *cycle, "cycle");
    return section;
  }
  section.paragraphs.push_back({Narrator{task.program, *example.witness}.unordered_writes()});
  for (const NearMiss& miss : search.near_misses(sc, search.needed_axioms(sc))) {
    const Narrator narrator{task.program, *miss.witness};
    section.paragraphs.push_back({miss.reversal.empty()
                                      ? "Threads that took turns would put them in one order. With one choice:"
                                      : miss.reversal + ":"});
    narrator.tell(miss.derivation, section.paragraphs);
    section.paragraphs.push_back({narrator.contradiction(miss.derivation)});
  }
  return section;
}

}  // namespace

Program asking_about(const Program& test, std::string outcome) {
  if (!test.litmus) throw InputError("--outcome needs a .litmus test; in CUDA, assert that the outcome does not occur");
  boost::trim_if(outcome, [](char c) { return c == ' ' || c == ';'; });
  for (const char* separator : {";", ",", "&&"}) boost::replace_all(outcome, separator, " /\\");
  SourceFile file = test.files[0];
  const std::string threads =
      test.sites[0].line ? file.text.substr(0, repair::offset_of(file.text, test.sites[0])) : file.text + "\n";
  file.text = threads + "exists (" + outcome + ")\n";
  Program asked;
  try {
    asked = litmus::read(file);
  } catch (const InputError& error) {
    const std::string message = error.what();
    throw InputError("--outcome" + message.substr(message.find(": ", file.path.size())));
  }
  // The reader takes a name that it has not met for one that stays 0. Here it is a slip.
  for (const Observed& observed : asked.litmus.value().observed)
    if (observed.thread ? observed.index >= test.routines[*observed.thread].registers
                        : observed.index >= test.globals.size())
      throw InputError("--outcome: the test has no " + observed.name);
  return asked;
}

void explain_outcome(const Task& task, std::vector<Section>& sections) {
  OutcomeSearch search(task.program, task.options, task.deadline);
  if (const auto example = search.allowed_by(task.model)) sections.push_back(explain_allowed(task, search, *example));
  else explain_forbidden(task, search, sections);
}

Section compare_models(const Task& task, const std::vector<std::string>& models) {
  size_t width = 0;
  for (const std::string& name : models) width = std::max(width, cat::load_model(name).name.size());
  std::vector<std::string> lines;
  for (const std::string& name : models) {
    const cat::Model& model = cat::load_model(name);
    std::string answer;
    try {
      OutcomeSearch search(task.program, task.options, task.deadline);
      if (search.allowed_by(model)) answer = "allowed";
      else if (const auto needed = search.needed_axioms(model); needed.empty()) answer = "forbidden";
      else answer = "forbidden by " + axiom_names(model, needed);
    } catch (const Undecided& doubt) {
      answer = std::string("unknown: ") + doubt.what();
    }
    lines.push_back(fmt::format("  {:<{}}  {}", model.name, width, answer));
  }
  return {"The same outcome under each model", {{fmt::format("{}", fmt::join(lines, "\n")), {}, true}}};
}

}  // namespace warpproof::explain
