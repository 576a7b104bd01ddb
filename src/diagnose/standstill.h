/* Tells a program that counts on buffering from a sender that merely outruns its receiver. */
#pragma once

void standstill_open(void);
void standstill_close(void);

/* Does now all that the discovery of a standstill could make this waiting rank do. */
void standstill_relieve(void);
