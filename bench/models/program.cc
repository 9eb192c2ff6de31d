#include "program.h"

#include <algorithm>
#include <charconv>
#include <chrono>
#include <iostream>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string_view>

namespace models {
namespace {

template <class T>
T parse(std::string_view name, std::string_view text, T least, T most) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size() && value >= least && value <= most)
    return value;
  throw std::runtime_error(std::string(name) + " cannot be " + std::string(text));
}

void write_outputs(const Inference& infer, size_t inputs, const char* path) {
  std::vector<float> outputs;
  for (size_t input = 0; input < inputs; ++input) {
    const std::span<const float> output = infer(input);
    outputs.insert(outputs.end(), output.begin(), output.end());
  }
  std::ofstream file(path, std::ios::binary);
  file.write(reinterpret_cast<const char*>(outputs.data()),
             std::ssize(outputs) * std::streamsize{sizeof(float)});
  if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + path);
}

// The mean over the inputs of the shortest time of each.
double microseconds(const Inference& infer, size_t inputs, double seconds) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> best(inputs, std::numeric_limits<double>::max());
  const auto end = Clock::now() + std::chrono::duration<double>(seconds);
  do {
    for (size_t input = 0; input < inputs; ++input) {
      const auto start = Clock::now();
      infer(input);
      best[input] = std::min(
          best[input], std::chrono::duration<double, std::micro>(Clock::now() - start).count());
    }
  } while (Clock::now() < end);
  return std::reduce(best.begin(), best.end()) / static_cast<double>(inputs);
}

// 0 without Linux's /proc. getrusage() would count the parent's memory too.
double peak_megabytes() {
  std::ifstream status("/proc/self/status");
  double kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kibibytes;
  }
  return kibibytes * 1024 / 1e6;
}

}  // namespace

int run_program(int argc, char** argv, Inference (*load)(const Options&, TensorFile& inputs)) try {
  if (argc < 3 || argc > 6) {
    std::cerr << "usage: " << argv[0]
              << " FOLDER OUTPUT_FILE [THREADS [SECONDS [CONFIGURATION]]]\n";
    return 2;
  }
  Options options = {.folder = argv[1]};
  if (argc > 3) options.threads = parse("THREADS", argv[3], 1, 1024);
  if (argc > 4) options.seconds = parse("SECONDS", argv[4], 0, 3600);
  if (argc > 5) options.configuration = argv[5];
  TensorFile inputs(options.folder / "inputs.safetensors");
  if (inputs.size() == 0) throw std::runtime_error("there are no inputs");
  const Inference infer = load(options, inputs);
  write_outputs(infer, inputs.size(), argv[2]);
  const double time = microseconds(infer, inputs.size(), options.seconds);
  std::cout << time << " us, " << peak_megabytes() << " MB\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << argv[0] << ": " << error.what() << '\n';
  return 1;
}

}  // namespace models
