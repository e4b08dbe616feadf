// One block of the ChaCha20 stream for each work-item.
void quarter(uint *s, int a, int b, int c, int d) {
  s[a] += s[b]; s[d] = rotate(s[d] ^ s[a], 16u);
  s[c] += s[d]; s[b] = rotate(s[b] ^ s[c], 12u);
  s[a] += s[b]; s[d] = rotate(s[d] ^ s[a], 8u);
  s[c] += s[d]; s[b] = rotate(s[b] ^ s[c], 7u);
}

kernel __attribute__((reqd_work_group_size(64, 1, 1)))
void chacha(constant uint *key, global uint *restrict stream) {
  const uint id = get_global_id(0);
  uint s[16];
  for (int i = 0; i < 16; ++i) s[i] = i == 12 ? id : key[i];
  for (int round = 0; round < 10; ++round) {
    for (int i = 0; i < 4; ++i) quarter(s, i, 4 + i, 8 + i, 12 + i);
    for (int i = 0; i < 4; ++i) quarter(s, i, 4 + (i + 1) % 4, 8 + (i + 2) % 4, 12 + (i + 3) % 4);
  }
  for (int i = 0; i < 16; ++i) stream[id * 16 + i] = s[i] + (i == 12 ? id : key[i]);
}
