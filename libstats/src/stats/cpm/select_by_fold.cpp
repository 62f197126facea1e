#include <cmath>

#include "stats/cpm/select.hpp"

namespace numerus::stats {
namespace {

class FoldSelector final : public Selector {
 public:
  FoldSelector(const Columns& edges, const Folds& folds, double threshold, unsigned threads)
      : edges_(edges),
        folds_(folds),
        threshold_(threshold),
        threads_(threads),
        workers_(thread_count(threads)) {}

  /// Under the null, a fold chooses the threshold's share of the edges on average.
  [[nodiscard]] std::size_t bytes_per_score() const override {
    return folds_.count() * (64 + sizeof(std::uint32_t) * threshold_ * edges_.count());
  }

  void select(const Columns& scores, const Consumer& consume, const Progress& progress) override {
    chosen_.assign(scores.count() * folds_.count(), {});
    // Fitting the models takes about a quarter as long as the products.
    const std::size_t steps = folds_.count() * 5;
    for (std::size_t fold = 0; fold < folds_.count(); ++fold) {
      choose_in_fold(scores, fold, part_of(progress, 4 * fold, 4, steps));
    }
    parallel_for(
        scores.count(), threads_,
        [&](std::size_t score, unsigned worker) {
          consume(score, gather_folds(score, workers_[worker]), worker);
        },
        part_of(progress, 4 * folds_.count(), folds_.count(), steps));
  }

 private:
  struct Worker {
    PackedColumns packed_scores;
    std::vector<Verdicts> verdicts;
    Aligned<double> edge;
    Aligned<double> score;
    std::vector<std::uint32_t> picks;
    std::vector<std::uint32_t> row_of_pick;  ///< Its place in `picks` from 1; 0 when absent.
    std::vector<std::uint64_t> fold_bits;
    Selection selection;
  };

  void choose_in_fold(const Columns& scores, std::size_t fold, const Progress& progress) {
    const TrainingSet training(folds_, fold);
    const double critical = critical_r(threshold_, training.size() - 2.0);
    pack_edges(edges_, training, threads_, packed_edges_, [](auto&&...) { return Influence(); });
    const auto choose_in_block = [&](std::size_t first, std::size_t end, unsigned index) {
      Worker& worker = workers_[index];
      worker.packed_scores.reset(PackedColumns::score_panel, end - first, training.size());
      for (std::size_t score = first; score < end; ++score) {
        scores.deviations(score, training, worker.score);
        worker.packed_scores.set(score - first, worker.score);
      }
      screen(packed_edges_, worker.packed_scores, critical, worker.verdicts);
      for (std::size_t score = first; score < end; ++score) {
        const std::span verdicts(&worker.verdicts[(score - first) * packed_edges_.panels],
                                 packed_edges_.panels);
        settle(scores, score, training, critical, verdicts, worker);
        chosen_[score * folds_.count() + fold] = picks_of(verdicts, worker.picks);
      }
    };
    for_each_score_block(scores.count(), threads_, choose_in_block, progress);
  }

  /// Decides in double precision the edges that rounding left open.
  void settle(const Columns& scores, std::size_t score, const TrainingSet& training,
              double critical, std::span<Verdicts> verdicts, Worker& worker) const {
    bool has_score = false;
    for (std::size_t panel = 0; panel < verdicts.size(); ++panel) {
      for_each_bit(verdicts[panel].open(), panel, [&](std::uint32_t edge) {
        if (!std::exchange(has_score, true)) scores.deviations(score, training, worker.score);
        edges_.deviations(edge, training, worker.edge);
        const double r = deviation_r(worker.edge, worker.score);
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
    worker.row_of_pick.resize(2 * edges_.count());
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

  const Columns& edges_;
  const Folds& folds_;
  double threshold_;
  unsigned threads_;
  std::vector<Worker> workers_;
  PackedColumns packed_edges_;
  std::vector<std::vector<std::uint32_t>> chosen_;  ///< Scores x folds: the picks.
};

}  // namespace

std::unique_ptr<Selector> fold_selector(const Columns& edges, const Folds& folds, double threshold,
                                        unsigned threads) {
  return std::make_unique<FoldSelector>(edges, folds, threshold, threads);
}

}  // namespace numerus::stats
