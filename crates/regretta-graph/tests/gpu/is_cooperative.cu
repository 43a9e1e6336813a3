// Whether the driver launched this grid as cooperative: only then does it pass the address of a barrier's
// workspace in two special registers, which is what cooperative_groups' grid_group::is_valid reads.
extern "C" __global__ void is_cooperative(unsigned* answer) {
  unsigned high, low;
  asm("mov.u32 %0, %%envreg1;" : "=r"(high));
  asm("mov.u32 %0, %%envreg2;" : "=r"(low));
  *answer = (high | low) != 0;
}
