// .npy files.
#include "run/npy.h"

#include "fuzz.h"

void spirula::fuzz::tryInput(const Source& source) {
  run::Array array;
  if (!accepts(source, [&](Diagnostics&) { array = run::readNpy(source.bytes); })) return;
  formatElements(array);
  mustAccept(source, "a written array can be read", [&](Diagnostics&) {
    const run::Array again = run::readNpy(writeNpy(array));
    mustHold(again.bytes == array.bytes && describeShape(again) == describeShape(array),
             "an array comes back as it was written");
  });
}
