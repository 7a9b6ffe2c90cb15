-- A migrated session is in both layouts. Only the columns that a reader needs.
CREATE TABLE session (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT);
CREATE TABLE message (id TEXT PRIMARY KEY, session_id TEXT, time_created INTEGER, data TEXT);
CREATE TABLE part (id TEXT PRIMARY KEY, message_id TEXT, data TEXT);
INSERT INTO session VALUES ('ses_1', NULL, '/home/dev/shop');
INSERT INTO message VALUES ('msg_0', 'ses_1', 1780000000000, '{"role": "user"}');
INSERT INTO part VALUES ('prt_0', 'msg_0', '{"type": "text", "text": "Run the tests."}');
CREATE TABLE session_v2 (id TEXT PRIMARY KEY, parent_id TEXT, directory TEXT);
CREATE TABLE session_message (id TEXT PRIMARY KEY, session_id TEXT, seq INTEGER, type TEXT, time_created INTEGER, data TEXT);
INSERT INTO session_v2 VALUES ('ses_1', NULL, '/home/dev/shop');
INSERT INTO session_message VALUES ('m0', 'ses_1', 0, 'user', 1780000000000, '{"text": "Run the tests."}');
INSERT INTO session_message VALUES ('m1', 'ses_1', 1, 'assistant', 1780000000001, '{"content": [{"type": "tool", "id": "call_1", "name": "bash", "state": {"status": "error", "input": {"command": "sh run_tests.sh"}, "error": {"message": "APP_ENV is not set"}}}]}');
INSERT INTO session_message VALUES ('m2', 'ses_1', 2, 'synthetic', 1780000000002, '{"text": "Continue if you have next steps."}');
INSERT INTO session_message VALUES ('m3', 'ses_1', 3, 'user', 1780000000003, '{"text": "No, don''t use pip here. Always use uv in this repo."}');
