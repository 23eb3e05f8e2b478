#include "schedule/plan_lookup.h"

#include <algorithm>
#include <map>

namespace elastic::schedule {
namespace {

plan::KernelSketch sketch_of(const measure::Cost& cost) {
  return {cost.kernel->name() + (cost.has_own_size ? " (sized)" : ""), cost.shape.grid.size(), cost.shape.threads(),
          cost.alone.count(), cost.launches};
}

}  // namespace

plan::StoredPlan PlanLookup::sketch(std::vector<Surveyed>& tenants) const {
  plan::StoredPlan record{.kind = kind_, .gpu = gpu_.name, .sms = gpu_.sms};
  for (Surveyed& tenant : tenants) {
    record.tenants.push_back({.terms = tenant.terms, .cycle = static_cast<std::uint32_t>(tenant.cycle)});
    for (const measure::Cost* cost : tenant.costs.ranked()) record.tenants.back().kernels.push_back(sketch_of(*cost));
  }
  return record;
}

void PlanLookup::ask(std::vector<Surveyed>& tenants, bool is_complete) {
  record_.reset();
  is_pending_ = question_.emplace(sketch(tenants)).key != distrusted_key_ || (is_complete && store_.is_frozen());
}

bool PlanLookup::is_answered() {
  if (!is_pending_ || !question_) return true;
  measure::PlanStore::Answer answer = store_.recall(*question_);
  is_pending_ = answer.is_pending;
  record_ = std::move(answer.record);
  return !is_pending_;
}

void PlanLookup::restore(std::vector<Surveyed>& tenants) const {
  for (std::size_t i = 0; record_ && i < tenants.size(); ++i) {
    tenants[i].cycle = record_->tenants[i].cycle;
    std::map<std::string, const plan::KernelSketch*> by_identity;
    for (const plan::KernelSketch& kernel : record_->tenants[i].kernels) by_identity[kernel.identity()] = &kernel;
    for (measure::Cost* cost : tenants[i].costs.ranked()) {
      const plan::KernelSketch& known = *by_identity.at(sketch_of(*cost).identity());
      cost->alone = measure::GpuTime(known.microseconds * static_cast<double>(cost->shape.grid.size()) /
                                     static_cast<double>(known.blocks));
      cost->launches = known.launches;
    }
  }
}

void PlanLookup::learn(std::vector<Surveyed>& tenants, const plan::Contest& contest,
                       const plan::SearchResult& verdict) {
  plan::StoredPlan record = sketch(tenants);
  record.set_outcome(contest, verdict);
  store_.remember(std::move(record));
}

void PlanLookup::distrust() {
  if (question_) distrusted_key_ = question_->key;
}

void PlanLookup::forget_question() {
  question_.reset();
  record_.reset();
}

}  // namespace elastic::schedule
