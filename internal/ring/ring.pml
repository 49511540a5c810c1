/*
 * The ring and its two ways of falling asleep, for the Spin model checker.
 *
 * Memory is weakly ordered. A plain store waits in its side's buffer and reaches
 * memory at any later time, in any order. A plain load may be performed early
 * or late, anywhere between the atomic operations around it. That is as loose as
 * arm64. Go's atomic operations are ordered against all of these, everywhere.
 *
 * Each of these switches makes one access plain, or drops one check. The checker
 * must then find a fault, which shows that the model can.
 *
 *   PLAIN_PUBLISH   the stamp is stored like the payload
 *   PLAIN_OBSERVE   the stamp is loaded like the payload
 *   PLAIN_RELEASE   the consumer's position may pass its loads of the payload
 *   PLAIN_ASLEEP    the consumer's flag is a plain store
 *   PLAIN_WANT      the producer's flag is a plain store
 *   NO_FENCE        the producer trusts the flag with no fence after the stamp
 *   NO_SECOND_LOOK  the consumer sleeps without looking at the ring again
 */

#define SLOTS  4
#define LAZY   2 /* frames between reports of the consumer's position */
#define FRAMES 7

/* The cells of memory. */
#define PAYLOAD(i) ((i) % SLOTS)
#define STAMP(i)   (SLOTS + (i) % SLOTS)
#define READ       (2 * SLOTS)
#define ASLEEP     (READ + 1)
#define WANT       (READ + 2)
#define CELLS      (READ + 3)

byte memory[CELLS];
bool bell[2];

/* Buffered stores. A cell has one writer of plain stores, so one entry will do. */
#define PRODUCER 1
#define CONSUMER 2
byte buffered[CELLS];
byte owner[CELLS];
byte scan;

inline plainStore(me, cell, value) { d_step { buffered[cell] = value; owner[cell] = me } }

inline drain(me) {
	for (scan : 0 .. CELLS - 1) {
		if
		:: owner[scan] == me -> memory[scan] = buffered[scan]; owner[scan] = 0; buffered[scan] = 0
		:: else
		fi
	};
	scan = 0
}

inline atomicStore(me, cell, value) { d_step { drain(me); memory[cell] = value } }

/* It follows earlier stores, but later loads may pass it. */
inline releaseStore(me, cell, value) { d_step { drain(me); buffered[cell] = value; owner[cell] = me } }

active [CELLS] proctype writeback() {
end:	do
	:: d_step { owner[_pid] != 0 -> memory[_pid] = buffered[_pid]; owner[_pid] = 0; buffered[_pid] = 0 }
	od
}

/* Whoever clears a sleeper's flag rings its bell. */
inline nudge(flag, who) {
	atomic {
		if
		:: memory[flag] != 0 -> memory[flag] = 0; ringing = true
		:: else
		fi
	};
	if
	:: ringing -> ringing = false; bell[who] = true
	:: else
	fi
}

inline settle() {
	skip;
#ifndef NO_FENCE
	d_step { skip; drain(PRODUCER) };
#endif
	nudge(ASLEEP, 1)
}

active proctype producer() {
	byte at, read;
	bool ringing;
	do
	:: at == FRAMES -> settle(); break
	:: at < FRAMES && at - read < SLOTS ->
		plainStore(PRODUCER, PAYLOAD(at), at + 1);
#ifdef PLAIN_PUBLISH
		plainStore(PRODUCER, STAMP(at), at + 1);
#else
		releaseStore(PRODUCER, STAMP(at), at + 1);
#endif
		at++;
		if
		:: settle()
		:: nudge(ASLEEP, 1) /* More is to come, so the fence can wait. */
		fi
	:: else ->
		settle();
		read = memory[READ];
		if
		:: at - read < SLOTS
		:: else ->
#ifdef PLAIN_WANT
			plainStore(PRODUCER, WANT, 1);
#else
			atomicStore(PRODUCER, WANT, 1);
#endif
			if
			:: memory[READ] == read -> bell[0] -> bell[0] = false
			:: else
			fi
		fi
	od
}

active proctype consumer() {
	byte at, told, early;
	bool ringing;
	do
	:: at == FRAMES -> break
	:: else ->
		early = memory[PAYLOAD(at)];
		if
		:: memory[STAMP(at)] == at + 1 ->
#ifdef PLAIN_OBSERVE
			assert(early == at + 1);
#endif
#ifndef PLAIN_RELEASE
			assert(memory[PAYLOAD(at)] == at + 1);
#endif
			at++;
			if
			:: at - told >= LAZY ->
				told = at;
				atomicStore(CONSUMER, READ, at);
				nudge(WANT, 0)
			:: else
			fi
#ifdef PLAIN_RELEASE
			; assert(memory[PAYLOAD(at - 1)] == at)
#endif
		:: else ->
#ifdef PLAIN_ASLEEP
			plainStore(CONSUMER, ASLEEP, 1);
#else
			atomicStore(CONSUMER, ASLEEP, 1);
#endif
			if
#ifndef NO_SECOND_LOOK
			:: memory[STAMP(at)] == at + 1
#endif
			:: else -> bell[1] -> bell[1] = false
			fi;
			atomicStore(CONSUMER, ASLEEP, 0)
		fi;
		early = 0
	od
}
