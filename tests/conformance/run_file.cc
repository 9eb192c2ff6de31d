#include "conformance/run_file.h"

#include <fstream>
#include <iostream>
#include <iterator>

#include "conformance/compare.h"
#include "conformance/compare_svd.h"
#include "conformance/decode.h"
#include "conformance/operators.h"

namespace qlane::conformance {
namespace {

using nlohmann::json;

Tensors call_operator(const json& test, Target target) {
  const std::string name = decode_key(test, "op", decode_text);
  const auto found = adapters().find(name);
  if (found == adapters().end()) throw std::runtime_error("op: \"" + name + "\" is unknown");
  return found->second({.variant = test.contains("variant")
                                       ? decode_key(test, "variant", decode_text)
                                       : name.substr(name.rfind(':') + 1),
                        .attributes = test.value("attrs", json::object()),
                        .inputs = decode_key(test, "inputs", decode_tensors),
                        .target = target});
}

void expect_refusal(const json& test, Target target) {
  const std::string argument = decode_key(test.at("error"), "argument", decode_text);
  std::string outcome = "accepted";
  try {
    call_operator(test, target);
  } catch (const Refusal& refusal) {
    if (refusal.argument() == argument) return;
    outcome = refusal.what();
  }
  throw std::runtime_error("expected a refusal of " + argument + ", but the call was " + outcome);
}

void expect_outputs(const json& test, Target target) {
  const Tensors actual = call_operator(test, target);
  const Tensors expected = decode_key(test, "outputs", decode_tensors);
  const Tolerance tolerance = decode_key(test, "tolerance", decode_tolerance);
  if (test.at("op") == "cadence::linalg_svd") {
    compare_svd(decode_key(test, "inputs", decode_tensors).at("A"), actual, expected, tolerance);
  } else {
    compare(actual, expected, tolerance);
  }
}

// Returns why the case failed, or nothing.
std::optional<std::string> run_case(const std::string& line, Target target) {
  std::string label;
  try {
    const json test = json::parse(line);
    label = decode_key(test, "name", decode_text) + ": ";
    (test.contains("error") ? expect_refusal : expect_outputs)(test, target);
    return std::nullopt;
  } catch (const std::exception& error) {
    return label + error.what();
  }
}

// The parser skips a byte order mark too, but only in front of a value.
bool is_blank(const std::string& line) {
  return line.find_first_not_of(" \t\r\xEF\xBB\xBF") == std::string::npos;
}

}  // namespace

void run_file(const std::filesystem::path& file, Target target, Tally& tally) {
  const auto fail = [&](const std::string& place, const std::string& reason) {
    std::cout << file.string() << place << ": " << reason << '\n';
    ++tally.failed;
  };
  std::ifstream stream(file);
  bool has_cases = false;
  std::string line;
  for (int number = 1; std::getline(stream, line); ++number) {
    if (is_blank(line)) continue;
    has_cases = true;
    if (const auto failure = run_case(line, target)) {
      fail(":" + std::to_string(number), *failure);
    } else {
      ++tally.passed;
    }
  }
  if (!stream.eof()) {
    fail("", "cannot be read");
  } else if (!has_cases) {
    fail("", "no cases");
  }
}

}  // namespace qlane::conformance
