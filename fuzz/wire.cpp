// What the launcher and its clients send one another.
#include "run/wire.h"

#include "fuzz.h"

namespace spirula::fuzz {
namespace {

template <typename Message>
void tryAs(const Source& source) {
  const platform::File file = platform::File::inMemory();
  mustHold(file.write(source.bytes), "there is room for a file");
  Message message;
  if (!accepts(source, [&](Diagnostics&) { run::receive(file, message); })) return;
  mustAccept(source, "what was sent can be received", [&](Diagnostics&) {
    run::send(file, message);
    run::receive(file, message);
  });
}

}  // namespace

void tryInput(const Source& source) {
  tryAs<run::Launch>(source);
  tryAs<run::Outcome>(source);
}

}  // namespace spirula::fuzz
