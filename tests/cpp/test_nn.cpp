#include "check.hpp"
#include "samples.hpp"

using namespace samples;

TEST(a_grn_matches_its_equations) {
  const GatedResidualNetwork<double> grn({3, 7, 5}, 0);
  const nn::StateDict<double> weights = grn.state_dict();
  const auto dense = [&](const std::string& name, const Matrix& in) -> Matrix {
    return in.lazyProduct(weights.at(name + ".weight").transpose()).rowwise() +
           weights.at(name + ".bias").row(0);
  };
  const Matrix x = noise(101, 3);
  Matrix hidden = dense("dense1", x);
  for (double& value : flat(hidden)) value = value > 0 ? value : std::expm1(value);
  const Matrix gate = dense("gate", dense("dense2", hidden));
  Matrix y = dense("skip_layer", x);
  for (Index row = 0; row < y.rows(); ++row) {
    for (Index k = 0; k < 5; ++k) y(row, k) += gate(row, k) / (1 + std::exp(-gate(row, 5 + k)));
    y.row(row).array() -= y.row(row).mean();
    y.row(row) /= std::sqrt((y.row(row).squaredNorm() / 5) + 1e-5);
  }
  CHECK_CLOSE(grn(x), y, 1e-12);
}

TEST(gradients_match_finite_differences) {
  for (const nn::Norm norm : {nn::Norm::layer, nn::Norm::batch}) {
    nn::GRNOptions options{3, 7, 5, 0.25, 2};
    options.norm = norm;
    GatedResidualNetwork<double> grn(options, 0);
    const Matrix x = noise(101, 3, 1);
    const Matrix context = noise(101, 2, 2);
    const Matrix dy = noise(101, 5, 3);
    const nn::ForwardOptions same_masks{true, 0};
    const auto gradients = grn.backward(grn.forward(x, context, same_masks).tape, dy);

    const Matrix direction = noise(gradients.parameters.size(), 1, 4);
    const auto loss_after_moving = [&](double distance) {
      grn.update([&](ArrayOf<double>& weights) { weights += distance * flat(direction); });
      return grn.forward(x, context, same_masks).y.cwiseProduct(dy).sum();
    };
    const double ahead = loss_after_moving(1e-6);
    const double slope = (ahead - loss_after_moving(-2e-6)) / 2e-6;
    CHECK(std::abs(((gradients.parameters * flat(direction)).sum() / slope) - 1) < 1e-6);
  }
}

TEST(the_regressor_learns_a_product) {
  GRNRegressorOptions options;
  options.training.max_epochs = 30;
  options.n_networks = 1;
  options.random_state = 0;
  const Matrix X = noise(600, 2);
  const Matrix unseen = 0.9 * noise(50, 2, 1);
  CHECK_CLOSE(GRNRegressor(options).fit(X, product_of_columns(X)).predict(unseen),
              product_of_columns(unseen), 0.1);
}

TEST(the_classifier_finds_a_table_s_columns_and_categories_by_name) {
  const std::vector<std::string> colours{"red", "green", ""};
  std::vector<std::string> colour(150);
  std::vector<double> size(150);
  std::vector<Index> classes(150);
  for (Index row = 0; row < 150; ++row) {
    colour[row] = colours[row % 3];
    size[row] = row % 5 == 0 ? NAN : static_cast<double>(row);
    classes[row] = row % 5 == 0 ? 3 : row % 3;
  }
  GRNClassifierOptions options;
  options.training.max_epochs = 30;
  options.n_networks = 1;
  options.random_state = 0;
  GRNClassifier model(options);
  model.fit(Table().add_numbers("size", size).add_categories("colour", colour), classes);

  Table later;
  later.add_categories("colour", {"", "green", "red", "blue"}).add_numbers("size", {9, 9, 9, NAN});
  CHECK(model.predict(later) == std::vector<Index>({2, 1, 0, 3}));
  CHECK_CLOSE(model.selection_weights(later).rowwise().sum(), Matrix::Ones(4, 1), 1e-6);
  CHECK_THROWS(std::invalid_argument, "named 'size'",
               model.predict(Table().add_numbers("area", {9}).add_categories("colour", {""})));
  CHECK_THROWS(std::invalid_argument, "must hold categories", model.predict(noise(4, 2)));
  CHECK_THROWS(std::invalid_argument, "must have shape (4, 1)", later.add_numbers("short", {1}));
}
