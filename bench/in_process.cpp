// Prints the median microseconds of one compile through the library: in_process FILE FLAG...

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <spirula/spirula.hpp>

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  std::ifstream file(argv[1], std::ios::binary);
  const std::string input(std::istreambuf_iterator<char>(file), {});
  const spirula::Flags flags(argv + 2, argv + argc);

  std::vector<double> times(201);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    if (const spirula::Result result = spirula::compile(input, flags); !result) {
      std::fputs(result.messages().c_str(), stderr);
      return 1;
    }
    time =
        std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  std::printf("%.0f\n", times[times.size() / 2]);
}
