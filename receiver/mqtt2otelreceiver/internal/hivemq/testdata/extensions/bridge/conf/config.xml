<?xml version="1.0" encoding="UTF-8"?>
<hivemq-bridge-extension>
    <bridges>
        <bridge>
            <enabled>true</enabled>
            <name>my-bridge-1</name>
            <remote-broker>
                <password>secret-bridge-password</password>
            </remote-broker>
            <topics>
                <topic>
                    <filter>alarms/#</filter>
                </topic>
            </topics>
        </bridge>
    </bridges>
</hivemq-bridge-extension>
