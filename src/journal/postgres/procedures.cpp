#include "journal/postgres/procedures.h"

#include <fmt/core.h>

#include <string_view>

#include "journal/postgres/format.h"

namespace nexa::journal::postgres {
namespace {

constexpr const char* ownership = R"(
CREATE FUNCTION nexa_is_connected(owner bigint) RETURNS boolean LANGUAGE sql AS $$
  SELECT CASE WHEN pg_try_advisory_lock_shared(owner) THEN NOT pg_advisory_unlock_shared(owner) ELSE true END
$$;

-- Nobody could renew while the server was down.
CREATE FUNCTION nexa_has_expired(owner nexa_owners) RETURNS boolean LANGUAGE sql AS $$
  SELECT greatest(owner.renewed_at, pg_postmaster_start_time()) + owner.lease < clock_timestamp()
$$;

CREATE FUNCTION nexa_is_present(owner nexa_owners) RETURNS boolean LANGUAGE sql AS $$
  SELECT NOT nexa_has_expired(owner) AND nexa_is_connected(owner.id)
$$;

CREATE FUNCTION nexa_dismiss(gone bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM nexa_owners WHERE id = gone;
  UPDATE nexa_runs SET owner = NULL WHERE owner = gone;
  IF FOUND THEN NOTIFY nexa_queues; END IF;
END $$;

-- An owner that is missed has a second to show itself, in case it was the server that stalled. Then it is
-- dismissed if its lease has expired, or if it is the one that has a run which somebody asks for by name.
CREATE FUNCTION nexa_call_roll(me bigint, named bigint) RETURNS void LANGUAGE plpgsql AS $$
DECLARE absent nexa_owners;
BEGIN
  FOR absent IN SELECT * FROM nexa_owners o WHERE id <> me AND NOT nexa_is_present(o) FOR UPDATE SKIP LOCKED LOOP
    IF absent.missed_at IS NULL THEN
      UPDATE nexa_owners SET missed_at = clock_timestamp() WHERE id = absent.id;
    ELSIF absent.missed_at + '1 s' < clock_timestamp() AND (absent.id = named OR nexa_has_expired(absent)) THEN
      PERFORM nexa_dismiss(absent.id);
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION nexa_commit_with_sync(is_synced boolean) RETURNS text LANGUAGE sql AS $$
  SELECT set_config('synchronous_commit', CASE WHEN NOT is_synced THEN 'off'
    ELSE coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on') END, true)
$$;

-- `lease_us` is null if the owner is coming back. The server may not have noticed that its earlier
-- connection has ended.
CREATE PROCEDURE nexa_attach(me bigint, lease_us bigint) LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_try_advisory_lock(me) THEN
    PERFORM pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ExclusiveLock'
      AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = me;
    PERFORM pg_advisory_lock(me);
  END IF;
  EXECUTE format('LISTEN %I', 'nexa_' || me);
  IF lease_us IS NOT NULL THEN
    INSERT INTO nexa_owners VALUES (me, lease_us * interval '1 us', clock_timestamp()) ON CONFLICT DO NOTHING;
    PERFORM nexa_call_roll(me, NULL), nexa_commit_with_sync(true);
  END IF;
  COMMIT;
END $$;
)";

// A step that has an answer is always synced, so that sending it again cannot give another.
constexpr const char* step_frame = R"(
CREATE PROCEDURE {name}(INOUT answer bytea, me bigint, previous bigint, step bigint, is_synced boolean
  {parameters}) LANGUAGE plpgsql AS $$
DECLARE last bigint;
BEGIN
  SELECT last_step, last_answer INTO last, answer FROM nexa_owners WHERE id = me FOR UPDATE;
  IF NOT FOUND THEN
    RAISE SQLSTATE '{gone}' USING MESSAGE = 'this process was silent for longer than its lease';
  ELSIF last = previous THEN
    answer := '';
    {body}
  ELSIF last < step THEN
    RAISE SQLSTATE '{out_of_step}' USING MESSAGE = 'the database does not hold what this process committed';
  END IF;
  UPDATE nexa_owners SET last_step = greatest(last, step), last_answer = answer,
    renewed_at = clock_timestamp(), missed_at = NULL WHERE id = me;
  PERFORM nexa_commit_with_sync(is_synced OR answer <> '');
  COMMIT;
END $$;
)";

std::string step(std::string_view name, std::string_view parameters, std::string_view body) {
  return fmt::format(fmt::runtime(step_frame), fmt::arg("name", name), fmt::arg("parameters", parameters),
                     fmt::arg("body", body), fmt::arg("gone", owner_is_gone),
                     fmt::arg("out_of_step", owner_is_out_of_step));
}

// Arrays of one prefix are the columns of one list. Batch fills them.
constexpr const char* write_parameters = R"(,
  locks bigint[],
  edit_verbs text[], edit_keys bytea[], edit_values bytea[], edit_runs bytea[], edit_expiries bigint[],
  source_digests text[], source_parts text[], source_bodies bytea[],
  run_ids bytea[], run_changes bigint[], run_origins bytea[], run_programs bigint[], run_queues bigint[],
  run_priorities bigint[], run_are_mine boolean[], run_sources text[],
  run_summaries bytea[], run_statuses text[], run_began_writes boolean[], run_updates bigint[],
  run_dues_alone bigint[], run_dues_with_message bigint[], run_messages_seen bigint[],
  run_places bigint[], run_entries bytea[], run_seals bigint[],
  taken_runs bytea[], taken_numbers bigint[],
  released bytea[])";

// The answer has a byte for each change: 1 if it was made. `x = ANY(ARRAY[y])` leaves the planner no way
// to join but by looking x up in its index.
constexpr const char* write_body = R"(
DECLARE
  edit record;
  holds boolean := true;
  updated bigint;
  is_queued boolean;
BEGIN
  IF cardinality(edit_verbs) > 0 THEN
    -- In order, and also for keys that have no row to lock.
    PERFORM pg_advisory_xact_lock('nexa_records'::regclass::int, n::int) FROM unnest(locks) n;
    FOR edit IN SELECT * FROM unnest(edit_verbs, edit_keys, edit_values, edit_runs, edit_expiries)
        e(verb, key, value, run, expires_us) LOOP
      IF edit.verb = 'answer' THEN
        answer := answer || set_byte('\x00', 0, holds::int);
        holds := true;
      ELSIF NOT holds THEN
        CONTINUE;
      ELSIF edit.verb = 'expect' THEN
        holds := edit.value IS NOT DISTINCT FROM (SELECT value FROM nexa_records WHERE key = edit.key);
      ELSIF edit.verb = 'expect no run' THEN
        holds := NOT EXISTS (SELECT FROM nexa_runs WHERE id = edit.key);
        IF holds AND EXISTS (SELECT FROM nexa_journal WHERE run = edit.key) THEN
          RAISE 'it is damaged: it holds a journal whose run is missing';
        END IF;
      ELSIF edit.verb = 'erase' THEN
        DELETE FROM nexa_records WHERE key = edit.key;
      ELSE
        INSERT INTO nexa_records VALUES (edit.key, edit.value, edit.run, edit.expires_us) ON CONFLICT (key)
          DO UPDATE SET value = excluded.value, run = excluded.run, expires_us = excluded.expires_us;
      END IF;
    END LOOP;
  END IF;

  IF cardinality(source_digests) > 0 THEN
    PERFORM pg_advisory_xact_lock_shared('nexa_sources'::regclass::int, 0);
    INSERT INTO nexa_sources SELECT digest, string_to_array(parts, ','), body
      FROM unnest(source_digests, source_parts, source_bodies) s(digest, parts, body) ON CONFLICT DO NOTHING;

    WITH added AS (
      INSERT INTO nexa_runs(id, owner, origin, program, queue, priority, sources, summary, status, began_write,
        updated_us, due_alone_us, due_with_message_us, last_message_seen, journal_length, journal_seal)
      SELECT id, CASE WHEN is_mine THEN me END, origin, program, queue, priority, sources, summary, status,
        began_write, updated_us, alone, with_message, seen, (entries IS NOT NULL)::int, seal
      FROM unnest(run_ids, run_changes, run_are_mine, run_origins, run_programs, run_queues, run_priorities,
          run_sources, run_summaries, run_statuses, run_began_writes, run_updates, run_dues_alone,
          run_dues_with_message, run_messages_seen, run_entries, run_seals)
        c(id, change, is_mine, origin, program, queue, priority, sources, summary, status, began_write,
          updated_us, alone, with_message, seen, entries, seal)
      WHERE origin IS NOT NULL AND (change IS NULL OR get_byte(answer, change::int) = 1)
      RETURNING owner IS NULL AND queue IS NOT NULL AS is_in_queue)
    SELECT bool_or(is_in_queue) INTO is_queued FROM added;
    IF is_queued THEN NOTIFY nexa_queues; END IF;
  END IF;

  IF array_position(run_origins, NULL) IS NOT NULL THEN
    UPDATE nexa_runs r SET journal_length = c.place + (c.entries IS NOT NULL)::int, journal_seal = c.seal,
      sources = coalesce(c.sources, r.sources), summary = coalesce(c.summary, r.summary),
      status = coalesce(c.status, r.status), began_write = coalesce(c.began_write, r.began_write),
      updated_us = coalesce(c.updated_us, r.updated_us),
      due_alone_us = CASE WHEN c.summary IS NULL THEN r.due_alone_us ELSE c.alone END,
      due_with_message_us = CASE WHEN c.summary IS NULL THEN r.due_with_message_us ELSE c.with_message END,
      last_message_seen = coalesce(c.seen, r.last_message_seen)
    FROM unnest(run_ids, run_origins, run_sources, run_summaries, run_statuses, run_began_writes, run_updates,
        run_dues_alone, run_dues_with_message, run_messages_seen, run_places, run_entries, run_seals)
      c(id, origin, sources, summary, status, began_write, updated_us, alone, with_message, seen, place,
        entries, seal)
    WHERE c.origin IS NULL AND r.id = ANY(ARRAY[c.id]) AND r.owner IS NOT DISTINCT FROM me
      AND r.journal_length IS NOT DISTINCT FROM c.place;
    GET DIAGNOSTICS updated = ROW_COUNT;
    IF updated <> cardinality(array_positions(run_origins, NULL)) THEN
      RAISE 'it is damaged: a run is not as its owner left it';
    END IF;
  END IF;

  IF cardinality(run_ids) > 0 THEN
    INSERT INTO nexa_journal SELECT * FROM unnest(run_ids, run_places, run_entries) c(id, place, entries)
      WHERE entries IS NOT NULL;
  END IF;

  FOR i IN 1..cardinality(taken_runs) LOOP
    DELETE FROM nexa_messages WHERE run = taken_runs[i] AND number = taken_numbers[i];
  END LOOP;

  IF cardinality(released) > 0 THEN
    WITH freed AS (
      UPDATE nexa_runs SET owner = NULL WHERE id = ANY(released) AND owner IS NOT DISTINCT FROM me
      RETURNING queue IS NOT NULL AND due_us IS NOT NULL AS is_in_queue)
    SELECT bool_or(is_in_queue) INTO is_queued FROM freed;
    IF is_queued THEN NOTIFY nexa_queues; END IF;
  END IF;
END;)";

constexpr const char* acquire_body = R"(
DECLARE holder bigint;
BEGIN
  PERFORM nexa_call_roll(me, owner) FROM nexa_runs WHERE id = wanted AND owner <> me;
  SELECT owner INTO holder FROM nexa_runs WHERE id = wanted FOR UPDATE;
  IF NOT FOUND THEN
    answer := 'missing';
  ELSIF holder IS NULL OR NOT EXISTS (SELECT FROM nexa_owners WHERE id = holder) THEN
    UPDATE nexa_runs SET owner = me WHERE id = wanted;
    answer := 'taken';
  ELSIF holder = me OR EXISTS (SELECT FROM nexa_owners o WHERE id = holder AND nexa_is_present(o)) THEN
    answer := 'owned';
  ELSE
    answer := 'missed';
  END IF;
END;)";

// The answer is the ids, each followed by a NUL.
constexpr const char* claim_body = R"(
DECLARE chosen bytea[] := '{}';
BEGIN
  PERFORM nexa_call_roll(me, NULL);
  FOR level IN 0..3 LOOP
    EXIT WHEN cardinality(chosen) >= most;
    chosen := chosen || ARRAY(
      SELECT due.id FROM unnest(queues) q, LATERAL (
        SELECT id, due_us, number FROM nexa_runs
        WHERE owner IS NULL AND queue = q AND priority = level AND due_us <= now_us
        ORDER BY due_us, number LIMIT most - cardinality(chosen) FOR UPDATE SKIP LOCKED) due
      ORDER BY due_us, number LIMIT most - cardinality(chosen));
  END LOOP;
  UPDATE nexa_runs SET owner = me WHERE id = ANY(chosen);
  SELECT coalesce(string_agg(id || '\x00'::bytea, ''), '') INTO answer FROM unnest(chosen) id;
END;)";

// The run's row is locked first, so that its messages are committed in the order of their numbers.
constexpr const char* post_body = R"(
DECLARE
  holder bigint;
  given bigint;
BEGIN
  SELECT owner INTO holder FROM nexa_runs WHERE id = addressee FOR UPDATE;
  IF NOT FOUND THEN
    answer := 'missing';
  ELSIF EXISTS (SELECT FROM nexa_once_keys WHERE run = addressee AND digest = once) THEN
    answer := 'used';
  ELSE
    INSERT INTO nexa_once_keys SELECT addressee, once WHERE once IS NOT NULL;
    INSERT INTO nexa_messages(run, body) VALUES (addressee, message) RETURNING number INTO given;
    UPDATE nexa_runs SET last_message = given WHERE id = addressee;
    PERFORM pg_notify(coalesce('nexa_' || holder, 'nexa_queues'), encode(addressee, 'hex'));
    answer := 'posted';
  END IF;
END;)";

constexpr const char* upkeep = R"(
CREATE PROCEDURE nexa_erase(INOUT erased bigint, ids bytea[], finished text[], before_us bigint)
LANGUAGE plpgsql AS $$
BEGIN
  ids := ARRAY(SELECT id FROM nexa_runs r
    WHERE id = ANY(ids) AND array_position(finished, status) > 0 AND due_alone_us IS NULL
      AND updated_us < before_us AND NOT EXISTS (
        SELECT FROM nexa_owners o WHERE o.id = r.owner AND (NOT nexa_has_expired(o) OR nexa_is_connected(o.id)))
    FOR UPDATE SKIP LOCKED);
  DELETE FROM nexa_runs WHERE id = ANY(ids);
  DELETE FROM nexa_journal WHERE run = ANY(ids);
  DELETE FROM nexa_messages WHERE run = ANY(ids);
  DELETE FROM nexa_once_keys WHERE run = ANY(ids);
  DELETE FROM nexa_records WHERE run = ANY(ids);
  erased := cardinality(ids);
  COMMIT;
END $$;

CREATE FUNCTION nexa_unused_sources() RETURNS text[] LANGUAGE sql SET enable_seqscan = on AS $$
  WITH lists AS (SELECT * FROM nexa_sources WHERE digest IN (SELECT DISTINCT sources FROM nexa_runs))
  SELECT ARRAY(SELECT digest FROM nexa_sources EXCEPT SELECT unnest(parts || digest) FROM lists)
$$;

CREATE PROCEDURE nexa_sweep(before_us bigint) LANGUAGE plpgsql AS $$
DECLARE unused text[];
BEGIN
  LOOP
    DELETE FROM nexa_records WHERE key = ANY(ARRAY(
      SELECT key FROM nexa_records WHERE expires_us < before_us LIMIT 1000 FOR UPDATE SKIP LOCKED));
    EXIT WHEN NOT FOUND;
    COMMIT;
  END LOOP;
  -- The lock holds up new runs, so it is taken only if there is something to delete.
  IF cardinality(nexa_unused_sources()) > 0 THEN
    PERFORM pg_advisory_xact_lock('nexa_sources'::regclass::int, 0);
    unused := nexa_unused_sources();
    DELETE FROM nexa_sources WHERE digest = ANY(unused);
  END IF;
  COMMIT;
END $$;
)";

}  // namespace

std::string procedures() {
  return ownership + step("nexa_renew", "", "NULL;") + step("nexa_leave", "", "PERFORM nexa_dismiss(me);") +
         step("nexa_write", write_parameters, write_body) +
         step("nexa_acquire", ", wanted bytea", acquire_body) +
         step("nexa_claim", ", queues bigint[], now_us bigint, most bigint", claim_body) +
         step("nexa_post", ", addressee bytea, once text, message bytea", post_body) + upkeep;
}

}  // namespace nexa::journal::postgres
