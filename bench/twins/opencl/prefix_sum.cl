// An inclusive scan of a workgroup, between two halves of local memory.
kernel __attribute__((reqd_work_group_size(128, 1, 1)))
void prefix_sum(global uint *values) {
  local uint halves[2][128];
  const uint lid = get_local_id(0);
  local uint *from = halves[0], *to = halves[1];
  from[lid] = values[get_global_id(0)];
  for (uint step = 1; step < 128; step <<= 1) {
    barrier(CLK_LOCAL_MEM_FENCE);
    to[lid] = lid >= step ? from[lid] + from[lid - step] : from[lid];
    local uint *const old = from;
    from = to;
    to = old;
  }
  values[get_global_id(0)] = from[lid];
}
