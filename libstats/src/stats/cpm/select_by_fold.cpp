#include <cmath>

#include "stats/cpm/select.hpp"

namespace numerus::stats {
namespace {

class FoldSelector final : public Selector {
 public:
  FoldSelector(const SelectionSetup& setup, ThresholdRule rule)
      : setup_(setup),
        folds_(setup.folds),
        rule_(std::move(rule)),
        workers_(thread_count(setup.threads)) {}

  /// Under the null, a fold chooses the threshold's share of the edges on average.
  [[nodiscard]] std::size_t bytes_per_score() const override {
    return folds_.count() * (64 + sizeof(std::uint32_t) * setup_.threshold * setup_.edges.count());
  }

  void select(const Columns& scores, const Consumer& consume, const Progress& progress) override {
    chosen_.assign(scores.count() * folds_.count(), {});
    // A fold's rough shares of the time: its rule, its product, and its part in fitting the models.
    const std::size_t tuning = rule_ ? 60 : 0;
    const std::size_t choosing = tuning + 4;
    const std::size_t steps = folds_.count() * (choosing + 1);
    arma::vec thresholds(scores.count(), arma::fill::value(setup_.threshold));
    for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
      const std::size_t first = choosing * fold;
      if (rule_) thresholds = rule_(scores, fold, part_of(progress, first, tuning, steps));
      choose_in_fold(scores, fold, thresholds, part_of(progress, first + tuning, 4, steps));
    }
    parallel_for(
        scores.count(), setup_.threads,
        [&](std::size_t score, unsigned worker) {
          consume(score, gather_folds(score, workers_[worker]), worker);
        },
        part_of(progress, choosing * folds_.count(), folds_.count(), steps));
  }

 private:
  struct Worker {
    PackedColumns packed_scores;
    std::vector<Verdicts> verdicts;
    Aligned<double> score;
    ExactCorrelation exact;
    std::vector<std::uint32_t> picks;
    std::vector<std::uint32_t> row_of_pick;  ///< Its place in `picks` from 1; 0 when absent.
    std::vector<std::uint64_t> fold_bits;
    Selection selection;
  };

  void choose_in_fold(const Columns& scores, std::size_t fold, const arma::vec& thresholds,
                      const Progress& progress) {
    const TrainingSet training(folds_, fold);
    const ConfoundBasis basis(setup_.confounds, training);
    arma::vec critical(scores.count());
    for (const double threshold : arma::vec(arma::unique(thresholds))) {
      critical(arma::find(thresholds == threshold)).fill(basis.critical(threshold));
    }
    pack_edges(setup_, training, basis, packed_edges_, [](auto&&...) { return Influence(); });
    const auto choose_in_block = [&](std::size_t first, std::size_t end, unsigned index) {
      Worker& worker = workers_[index];
      worker.packed_scores.reset(PackedColumns::score_panel, end - first, training.size());
      for (std::size_t score = first; score < end; ++score) {
        basis.residuals(scores, score, training, worker.score);
        worker.packed_scores.set(score - first, worker.score);
      }
      screen(packed_edges_, worker.packed_scores, {&critical[first], end - first}, worker.verdicts);
      for (std::size_t score = first; score < end; ++score) {
        const std::span verdicts(&worker.verdicts[(score - first) * packed_edges_.panels],
                                 packed_edges_.panels);
        if (std::ranges::any_of(verdicts, &Verdicts::open)) {
          worker.exact.set_score(scores, score, training, basis);
          settle(critical[score], verdicts, worker.exact);
        }
        chosen_[score * folds_.count() + fold] = picks_of(verdicts, worker.picks);
      }
    };
    for_each_score_block(scores.count(), setup_.threads, choose_in_block, progress);
  }

  /// Decides in double precision the edges that rounding left open.
  void settle(double critical, std::span<Verdicts> verdicts, ExactCorrelation& exact) const {
    for (std::size_t panel = 0; panel < verdicts.size(); ++panel) {
      for_each_bit(verdicts[panel].open(), panel, [&](std::uint32_t edge) {
        const double r = exact(setup_.edges, edge);
        verdicts[panel].settle(edge, std::abs(r) > critical, r);
      });
    }
  }

  /// A pick is twice the edge, plus its tail.
  static const std::vector<std::uint32_t>& picks_of(std::span<const Verdicts> verdicts,
                                                    std::vector<std::uint32_t>& picks) {
    picks.clear();
    for (std::size_t panel = 0; panel < verdicts.size(); ++panel) {
      const std::uint64_t negative = ~verdicts[panel].positive;
      for_each_bit(verdicts[panel].certain, panel, [&](std::uint32_t edge) {
        picks.push_back(2 * edge + ((negative >> (edge % word_bits)) & 1));
      });
    }
    return picks;
  }

  /// Turns each fold's list of picks into each pick's set of folds.
  const Selection& gather_folds(std::size_t score, Worker& worker) const {
    const std::size_t words = groups_of(word_bits, folds_.count());
    worker.row_of_pick.resize(2 * setup_.edges.count());
    worker.picks.clear();
    worker.fold_bits.clear();
    for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
      for (const std::uint32_t pick : chosen_[score * folds_.count() + fold]) {
        std::uint32_t& row = worker.row_of_pick[pick];
        if (row == 0) {
          worker.picks.push_back(pick);
          row = worker.picks.size();
          for (std::size_t word = 0; word < words; ++word) worker.fold_bits.push_back(0);
        }
        worker.fold_bits[(row - 1) * words + fold / word_bits] |= 1ULL << (fold % word_bits);
      }
    }
    for (TailChoice& tail : worker.selection) tail.clear(folds_.count());
    for (std::size_t row = 0; row < worker.picks.size(); ++row) {
      const std::uint32_t pick = worker.picks[row];
      worker.selection[pick % 2].add(pick / 2, {&worker.fold_bits[row * words], words});
      worker.row_of_pick[pick] = 0;
    }
    return worker.selection;
  }

  SelectionSetup setup_;
  const Folds& folds_;
  ThresholdRule rule_;
  std::vector<Worker> workers_;
  PackedColumns packed_edges_;
  std::vector<std::vector<std::uint32_t>> chosen_;  ///< Scores x folds: the picks.
};

}  // namespace

std::unique_ptr<Selector> fold_selector(const SelectionSetup& setup, ThresholdRule rule) {
  return std::make_unique<FoldSelector>(setup, std::move(rule));
}

}  // namespace numerus::stats
