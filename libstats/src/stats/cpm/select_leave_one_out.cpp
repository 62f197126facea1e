#include <cmath>

#include "stats/cpm/left_out.hpp"
#include "stats/cpm/select.hpp"

namespace numerus::stats {
namespace {

class LeaveOneOutSelector final : public Selector {
 public:
  LeaveOneOutSelector(const Columns& edges, const Folds& folds, double threshold, unsigned threads)
      : edges_(edges),
        folds_(folds),
        everyone_(folds.subjects()),
        critical_(critical_r(threshold, folds.subjects() - 3.0)),
        threads_(threads),
        workers_(thread_count(threads)),
        edge_leverages_(edges.ranked() ? 0 : edges.count() * padded(folds.subjects())) {
    pack_edges(edges, everyone_, threads, packed_edges_,
               [&](std::size_t edge, const Aligned<double>& deviations) {
                 return influence(edges, deviations, edge_leverages_, edge);
               });
  }

  [[nodiscard]] std::size_t bytes_per_score() const override { return 0; }

  void select(const Columns& scores, const Consumer& consume, const Progress& progress) override {
    const auto select_block = [&](std::size_t first, std::size_t end, unsigned index) {
      Worker& worker = workers_[index];
      worker.packed_scores.reset(PackedColumns::score_panel, end - first, everyone_.size());
      worker.score_leverages.resize((end - first) * padded(everyone_.size()));
      for (std::size_t score = first; score < end; ++score) {
        scores.deviations(score, everyone_, worker.score_deviations);
        worker.packed_scores.set(
            score - first, worker.score_deviations,
            influence(scores, worker.score_deviations, worker.score_leverages, score - first));
      }
      screen(packed_edges_, worker.packed_scores, critical_, worker.edge_verdicts);
      for (std::size_t score = first; score < end; ++score) {
        take_screened(score - first, worker);
        if (edges_.ranked()) {
          test_by_ranks(scores.order(score), worker);
        } else {
          test_by_values(scores, score, leverages_at(worker.score_leverages, score - first).data(),
                         worker);
        }
        consume(score, worker.selection, index);
      }
    };
    for_each_score_block(scores.count(), threads_, select_block, progress);
  }

 private:
  struct Worker {
    PackedColumns packed_scores;
    Aligned<float> score_leverages;
    std::vector<Verdicts> edge_verdicts;
    std::vector<Verdicts> fold_verdicts;
    std::vector<std::uint32_t> doubtful;
    std::vector<std::uint64_t> fold_bits;
    WholeRanks edge_ranks;
    WholeRanks score_ranks;
    Aligned<double> edge_deviations;
    Aligned<double> score_deviations;
    Selection selection;
  };

  [[nodiscard]] std::span<const float> leverages_at(const Aligned<float>& leverages,
                                                    std::size_t place) const {
    return {&leverages[place * padded(everyone_.size())], everyone_.size()};
  }

  /// For Pearson, also keeps the column's leverages at `place`.
  static Influence influence(const Columns& columns, const Aligned<double>& deviations,
                             Aligned<float>& leverages, std::size_t place) {
    const std::size_t subjects = columns.subjects();
    return columns.ranked()
               ? rank_influence(subjects, deviations)
               : write_leverages(deviations, subjects, &leverages[place * padded(subjects)]);
  }

  /// Starts the selection with the edges that no fold can lose, and lists those in doubt.
  void take_screened(std::size_t row, Worker& worker) const {
    const std::size_t words = groups_of(word_bits, folds_.count());
    worker.fold_verdicts.resize(words);
    worker.fold_bits.resize(words);
    worker.doubtful.clear();
    for (TailChoice& tail : worker.selection) tail.clear(folds_.count());
    for (std::size_t panel = 0; panel < packed_edges_.panels; ++panel) {
      const Verdicts& verdicts = worker.edge_verdicts[row * packed_edges_.panels + panel];
      for (std::size_t tail = 0; tail < 2; ++tail) {
        for_each_bit(verdicts.passed(tail), panel,
                     [&](std::uint32_t edge) { worker.selection[tail].unanimous.push_back(edge); });
      }
      for_each_bit(verdicts.open(), panel,
                   [&](std::uint32_t edge) { worker.doubtful.push_back(edge); });
    }
  }

  void test_by_ranks(const SortOrder& score, Worker& worker) const {
    worker.score_ranks.assign(score);
    for (std::size_t k = 0; k < worker.doubtful.size(); ++k) {
      if (k + 2 < worker.doubtful.size()) prefetch(edges_.order(worker.doubtful[k + 2]).entries);
      worker.edge_ranks.assign(edges_.order(worker.doubtful[k]));
      test_ranks(worker.edge_ranks, worker.score_ranks, critical_, worker.fold_verdicts);
      take_tested(worker.doubtful[k], worker);
    }
  }

  void test_by_values(const Columns& scores, std::size_t score, const float* leverages,
                      Worker& worker) const {
    for (std::size_t k = 0; k < worker.doubtful.size(); ++k) {
      if (k + 2 < worker.doubtful.size()) {
        prefetch(leverages_at(edge_leverages_, worker.doubtful[k + 2]));
      }
      const std::uint32_t edge = worker.doubtful[k];
      test_leverages(leverages_at(edge_leverages_, edge).data(), leverages, folds_.count(),
                     critical_, worker.fold_verdicts);
      for (std::size_t word = 0; word < worker.fold_verdicts.size(); ++word) {
        for_each_bit(worker.fold_verdicts[word].open(), word, [&](std::uint32_t fold) {
          const TrainingSet training(folds_, fold);
          edges_.deviations(edge, training, worker.edge_deviations);
          scores.deviations(score, training, worker.score_deviations);
          const double r = deviation_r(worker.edge_deviations, worker.score_deviations);
          worker.fold_verdicts[word].settle(fold, std::abs(r) > critical_, r);
        });
      }
      take_tested(edge, worker);
    }
  }

  void take_tested(std::uint32_t edge, Worker& worker) const {
    for (std::size_t tail = 0; tail < 2; ++tail) {
      std::uint64_t any = 0;
      for (std::size_t word = 0; word < worker.fold_bits.size(); ++word) {
        worker.fold_bits[word] = worker.fold_verdicts[word].passed(tail);
        any |= worker.fold_bits[word];
      }
      if (any == 0) continue;
      worker.selection[tail].add(edge, worker.fold_bits);
      // The model will need these, and they can arrive while the next edges are tested.
      prefetch(std::span(edges_.values().colptr(edge), edges_.subjects()));
    }
  }

  const Columns& edges_;
  const Folds& folds_;
  TrainingSet everyone_;
  double critical_;
  unsigned threads_;
  std::vector<Worker> workers_;
  Aligned<float> edge_leverages_;  ///< Padded subjects x edges, for Pearson.
  PackedColumns packed_edges_;
};

}  // namespace

std::unique_ptr<Selector> leave_one_out_selector(const Columns& edges, const Folds& folds,
                                                 double threshold, unsigned threads) {
  return std::make_unique<LeaveOneOutSelector>(edges, folds, threshold, threads);
}

}  // namespace numerus::stats
