#pragma once

#include "tiles/fitted_tiles.hpp"
#include "tiles/strips.hpp"

// A fit never holds a whole field. It sends jobs to wherever the field is, each for a few of its
// columns, and gets small results back. So a local fit and a distributed one are the same program.

namespace echogate { inline namespace ECHOGATE_ABI {

/// Gives the values themselves, a matrix for each record.
struct ReadJob : PlainStage {
  static constexpr auto kind = "read";
};

/// Checks whole points, and gives their `Result`.
struct SummarizeJob {
  static constexpr auto kind = "summarize";
  Grid grid;

  struct Result {
    FieldSummary summary;
    Extremes extremes;  ///< A column for each variable, and a series for each point in each record.

    template <class Visitor>
    void fields(Visitor& visit) {
      visit("summary", summary);
      visit("extremes", extremes);
    }
  };

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("grid", grid);
  }
};

/// Adds the rows of some tiles of one group to a tile's model. Without `noise_ratios` it gives that
/// model; with them, it solves it and gives the `Solutions`.
struct TrainJob {
  static constexpr auto kind = "train";
  Value model;
  TileLayout layout;
  std::vector<Index> tiles;
  Scaler scaler;  ///< Of the job's columns.
  Index stride = 1;

  /// The levels of input noise to solve for, in rising order, as multiples of the one-step error.
  std::vector<double> noise_ratios = {};

  struct Solutions {
    std::vector<LinearModel> readouts;  ///< For each ratio.
    std::vector<double> noise;          ///< The same, in deviations.
    std::optional<Guard> guard;         ///< That of the strongest noise, which serves all.
    std::optional<double> penalty, validation_error;
    Index rows = 0;

    template <class Visitor>
    void fields(Visitor& visit) {
      visit("readouts", readouts);
      visit("noise", noise);
      visit("guard", guard);
      visit("penalty", penalty);
      visit("validation_error", validation_error);
      visit("rows", rows);
    }
  };

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("model", model);
    visit("layout", layout);
    visit("tiles", tiles);
    visit("scaler", scaler);
    visit("stride", stride);
    visit("noise_ratios", noise_ratios);
  }
};

struct FieldRequest {
  std::variant<ReadJob, SummarizeJob, TrainJob> job;
  std::vector<Index> columns;           ///< In rising order.
  std::optional<Index> last_rows = {};  ///< Of each record. Empty for all.

  template <class Visitor>
  void fields(Visitor& visit) {
    visit("job", job);
    visit("columns", columns);
    visit("last_rows", last_rows);
  }
};

/// Does a job on the rows and columns that it asked for.
Value run_field_job(const FieldRequest& request, std::vector<Matrix> records);

/// The records of a field, wherever they are.
struct FieldSource {
  Grid grid;
  std::vector<Index> steps;  ///< Of each record.

  /// Calls `run_field_job` for each request, in any order or at once.
  std::function<std::vector<Value>(const std::vector<FieldRequest>&)> run;

  /// Records that are at hand, which must outlive the source.
  static FieldSource of(const Batch& records, const Grid& grid);

  /// Runs `request(0)` to `request(count - 1)`, and passes the results to `take` in that order.
  /// Only a few of either are held at a time.
  void for_each(Index count, const std::function<FieldRequest(Index)>& request,
                const std::function<void(Index, const Value&)>& take) const;

  /// The last rows of these columns: about `rows` in all, shared among the records.
  Patch read(const std::vector<Index>& columns, Index rows) const;
};

}}
