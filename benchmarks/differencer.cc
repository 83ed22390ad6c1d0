// Times C++ MessageDifferencer on two messages of any type, with parsing and its report.
//
// Usage: differencer SCHEMA.binpb TYPE A.pb B.pb [LIST_FIELD KEY_FIELD]...
// Prints the best CPU time of one comparison, in seconds, and the number of lines in the report.
#include <google/protobuf/descriptor.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <ctime>
#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <vector>

namespace pb = google::protobuf;

static std::string Contents(const char* path) {
  std::ifstream file(path, std::ios::binary);
  return std::string(std::istreambuf_iterator<char>(file), {});
}

int main(int argc, char** argv) {
  pb::FileDescriptorSet set;
  if (argc < 5 || !set.ParseFromString(Contents(argv[1]))) return 2;
  pb::DescriptorPool pool;
  for (const auto& file : set.file()) pool.BuildFile(file);
  const pb::Descriptor* type = pool.FindMessageTypeByName(argv[2]);
  if (type == nullptr) return 2;
  pb::DynamicMessageFactory factory(&pool);
  const pb::Message* prototype = factory.GetPrototype(type);
  const std::string old_bytes = Contents(argv[3]), new_bytes = Contents(argv[4]);
  std::vector<const pb::FieldDescriptor*> keyed;
  for (int i = 5; i < argc; i++) keyed.push_back(pool.FindFieldByName(argv[i]));

  std::string report;
  auto seconds_each = [&](int times) {
    const std::clock_t start = std::clock();
    for (int i = 0; i < times; i++) {
      std::unique_ptr<pb::Message> a(prototype->New()), b(prototype->New());
      if (!a->ParseFromString(old_bytes) || !b->ParseFromString(new_bytes)) std::exit(2);
      report.clear();
      pb::util::MessageDifferencer differencer;
      differencer.set_report_moves(false);
      for (size_t k = 0; k < keyed.size(); k += 2) differencer.TreatAsMap(keyed[k], keyed[k + 1]);
      differencer.ReportDifferencesToString(&report);
      differencer.Compare(*a, *b);
    }
    return double(std::clock() - start) / CLOCKS_PER_SEC / times;
  };
  double best = seconds_each(1);
  const int times = std::max(1, int(0.03 / std::max(best, 1e-5)));
  for (int round = 1; round <= 7 && best * round < 3; round++) {
    best = std::min(best, seconds_each(times));
  }
  std::cout << best << " " << std::count(report.begin(), report.end(), '\n') << "\n";
}
