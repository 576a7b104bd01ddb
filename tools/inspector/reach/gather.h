/* Starts an agent on each of a job's hosts, and puts their answers together. */
#pragma once

#include "picture.h"
#include "reach/agent.h"
#include "reach/jobs.h"

/* One job at a time, after loop_open. */
void gather_open(struct found_job *given);

/* Calls back from the loop when all hosts have answered or failed. The picture is the callee's. */
void gather_ask(struct question question, void (*done)(struct picture picture));

void gather_close(void);
